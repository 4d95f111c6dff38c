// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: allreduce ITERATIONS. Prints the microseconds that a 4-byte MPI_Allreduce() takes. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define WARM_UP 50

int main(int argc, char **argv)
{
	int iterations = argc == 2 ? atoi(argv[1]) : 1, one = 1, rank, ranks, sum;
	double start = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	for (int i = -WARM_UP; i < iterations; i++) {
		if (!i)
			start = MPI_Wtime();
		MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
		if (sum != ranks)
			MPI_Abort(MPI_COMM_WORLD, 1);
	}
	if (!rank)
		printf("%f\n", (MPI_Wtime() - start) * 1e6 / iterations);
	return MPI_Finalize();
}
