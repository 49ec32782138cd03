#include "predictor/regression.h"

#include <gsl/gsl_cblas.h>

Regression regression_begin(const double weights[TERMS], const double deviations[TERMS])
{
    Regression regression = {0};
    for (int i = 0; i < TERMS; i++) {
        regression.weights[i] = weights[i];
        regression.covariance[i][i] = deviations[i] * deviations[i];
    }
    return regression;
}

Estimate regression_estimate(const Regression *regression, const double terms[TERMS])
{
    Estimate estimate = {.value = cblas_ddot(TERMS, regression->weights, 1, terms, 1)};
    cblas_dsymv(CblasRowMajor, CblasUpper, TERMS, 1, *regression->covariance, TERMS, terms, 1, 0,
                estimate.leverage, 1);
    estimate.variance = cblas_ddot(TERMS, estimate.leverage, 1, terms, 1);
    return estimate;
}

void regression_learn(Regression *regression, const Estimate *estimate, double sample, double noise)
{
    double precision = 1 / (estimate->variance + noise);
    cblas_daxpy(TERMS, (sample - estimate->value) * precision, estimate->leverage, 1,
                regression->weights, 1);
    cblas_dsyr(CblasRowMajor, CblasUpper, TERMS, -precision, estimate->leverage, 1,
               *regression->covariance, TERMS);
}
