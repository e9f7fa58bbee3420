// The tutorial's MPI program. Each rank computes one strip of a grid, then
// exchanges its boundary cells with the adjacent ranks. In steps 30 to 39, rank
// 2 has much more work than the others.
#include <mpi.h>
#include <unistd.h>

enum { kSteps = 60, kEdgeCells = 16 };

// usleep() simulates computation, so timing does not depend on the core count.
static void relax(void) { usleep(5000); }

static void refine(int rank) { usleep(rank == 2 ? 40000 : 5000); }

static void swap_edges(int rank, int ranks) {
  static double edge[kEdgeCells];
  for (int turn = 0; turn < 2; ++turn) {
    const int is_left = rank % 2 == turn;
    const int peer = is_left ? rank + 1 : rank - 1;
    if (peer < 0 || peer >= ranks) continue;
    if (is_left)
      MPI_Send(edge, kEdgeCells, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
    MPI_Recv(edge, kEdgeCells, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    if (!is_left)
      MPI_Send(edge, kEdgeCells, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
  }
}

static void step(int number, int rank, int ranks) {
  relax();
  swap_edges(rank, ranks);
  if (number >= 30 && number < 40) refine(rank);
  double residual = rank;
  MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX,
                MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int number = 0; number < kSteps; ++number) step(number, rank, ranks);
  return MPI_Finalize();
}
