#include "predictor/components.h"

#include <glib.h>
#include <gsl/gsl_blas.h>
#include <gsl/gsl_eigen.h>
#include <math.h>

enum {
    REMAINDER = DIMENSIONS - 1
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_matrix, gsl_matrix_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_vector, gsl_vector_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_eigen_symmv_workspace, gsl_eigen_symmv_free)

/* One in each column, by falling variance. */
static gsl_matrix *principal_axes(const gsl_matrix *rows)
{
    size_t width = rows->size2;
    /* Adding the identity turns no axis, and spares the solver a singular matrix. */
    g_autoptr(gsl_matrix) scatter = gsl_matrix_alloc(width, width);
    gsl_matrix_set_identity(scatter);
    for (size_t i = 0; i < rows->size1; i++) {
        /* Row by row, because GSL's own dsyrk walks down columns and misses the cache. */
        gsl_vector_const_view row = gsl_matrix_const_row(rows, i);
        gsl_blas_dsyr(CblasLower, 1, &row.vector, scatter);
    }

    g_autoptr(gsl_eigen_symmv_workspace) workspace = gsl_eigen_symmv_alloc(width);
    g_autoptr(gsl_vector) variances = gsl_vector_alloc(width);
    gsl_matrix *axes = gsl_matrix_alloc(width, width);
    gsl_eigen_symmv(scatter, variances, axes, workspace);
    gsl_eigen_symmv_sort(variances, axes, GSL_EIGEN_SORT_VAL_DESC);
    return axes;
}

void project_on_components(const gsl_matrix *rows, Position *points)
{
    if (rows->size1 == 0 || rows->size2 == 0)
        return;
    size_t kept = MIN(rows->size2, REMAINDER);
    g_autoptr(gsl_matrix) axes = principal_axes(rows);
    gsl_matrix_view leading = gsl_matrix_submatrix(axes, 0, 0, rows->size2, kept);

    for (size_t i = 0; i < rows->size1; i++) {
        points[i] = (Position){0};
        gsl_vector_const_view row = gsl_matrix_const_row(rows, i);
        gsl_vector_view scores = gsl_vector_view_array(points[i].along, kept);
        gsl_blas_dgemv(CblasTrans, 1, &leading.matrix, &row.vector, 0, &scores.vector);

        double whole, explained;
        gsl_blas_ddot(&row.vector, &row.vector, &whole);
        gsl_blas_ddot(&scores.vector, &scores.vector, &explained);
        points[i].along[REMAINDER] = whole > explained ? sqrt(whole - explained) : 0;
    }
}
