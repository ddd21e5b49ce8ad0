// A grid that is larger than the GPU, whose blocks take turns at their multiprocessor's scratch.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %python %S/Inputs/run_each.py %t.ptx 4 600 | FileCheck %s
// RUN: %python %S/Inputs/run_each.py %t.repaired.ptx 4 600 | FileCheck %s --check-prefix=QUIET --implicit-check-not='[race]'
// QUIET: scratch {{.*}}'same-multiprocessor'
#include "ordering.h"

KERNEL(scratch) {
    unsigned *own = data + __nvvm_read_ptx_sreg_smid() / FAULTY_OR(2, 1);
    if (T == 0)
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte 0 of {{.*}}[race]
        *own += blockIdx.x + 1;
}
