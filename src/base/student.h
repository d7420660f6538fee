#pragma once

/* The 97.5th percentile of Student's t distribution, within 1 %. */
static inline double student_t95(double freedom)
{
	double square = freedom * freedom;

	return 1.96 + 2.37 / freedom + 2.82 / square + (2.56 + 3 / freedom) / (square * freedom);
}
