// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Pass messages of many sizes round a ring of ranks, sum them, and check every word. */
#include <mpi.h>
#include <stdio.h>

#define MAX_WORDS (1 << 18)

static int out[MAX_WORDS], in[MAX_WORDS];

static int word(int rank, int words, int i)
{
	return rank * 1000003 + words + i;
}

/* Each word must be the sum of what the ranks from @first to @last sent. */
static void check(int first, int last, int words)
{
	for (int i = 0; i < words; i++) {
		int sum = 0;

		for (int rank = first; rank <= last; rank++)
			sum += word(rank, words, i);
		if (in[i] != sum) {
			fprintf(stderr, "word %d of %d is %d, not %d\n", i, words, in[i], sum);
			MPI_Abort(MPI_COMM_WORLD, 1);
		}
	}
}

int main(int argc, char **argv)
{
	int rank, ranks, left;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	left = (rank + ranks - 1) % ranks;
	for (int words = 1; words <= MAX_WORDS; words *= 4) {
		for (int i = 0; i < words; i++)
			out[i] = word(rank, words, i);
		MPI_Sendrecv(out, words, MPI_INT, (rank + 1) % ranks, 0, in, words, MPI_INT,
			     left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		check(left, left, words);
		MPI_Allreduce(out, in, words, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
		check(0, ranks - 1, words);
	}
	return MPI_Finalize();
}
