/* Bayesian linear regression, one sample at a time. It knows how sure it is of each estimate. */
#pragma once

enum {
    TERMS = 3
};

typedef struct {
    double weights[TERMS];
    double covariance[TERMS][TERMS];
} Regression;

typedef struct {
    double value;
    double variance;
    double leverage[TERMS]; /* its covariance with each weight */
} Estimate;

/* What is believed before any sample: each weight, and its standard deviation. */
Regression regression_begin(const double weights[TERMS], const double deviations[TERMS]);

Estimate regression_estimate(const Regression *regression, const double terms[TERMS]);

/* `noise` is the variance of the sample that the estimate was made for. */
void regression_learn(Regression *regression, const Estimate *estimate, double sample,
                      double noise);
