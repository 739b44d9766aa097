// UCX, which many builds of MPI link, takes SIGHUP for its debugging as it is loaded. The program
// would then outlive its terminal, so the signal is put back as it was inherited.

#include <signal.h>
#include <stddef.h>

static struct sigaction inherited;

static void note_hangup(void) { sigaction(SIGHUP, NULL, &inherited); }

// This runs before the libraries' constructors, and the program's own run after them.
__attribute__((used, section(".preinit_array"))) static void (*const first)(void) = note_hangup;

__attribute__((constructor)) static void restore_hangup(void) {
  sigaction(SIGHUP, &inherited, NULL);
}
