; The module that the GPU test reads in cuda-gdb.
; RUN: (echo ';--- in.ll'; cat %S/Inputs/pointers.ll) > %t.cases && %cases %t.cases %t

; RUN: %debug-llc < %t/in.ll | %dwarf | FileCheck %s --check-prefix=BEFORE --implicit-check-not=direct --implicit-check-not=tile
; RUN: %nvvm -g -opt=0 %t/in.ll | %dwarf | FileCheck %s --check-prefix=BEFORE --implicit-check-not=tile
; BEFORE: shared_array: {size: long, data: int*};
; BEFORE: tagged: int* class 8;
; BEFORE: window: int*;

; RUN: %repair %t/in.ll %t/out.ll | FileCheck %s --check-prefix=FOUND
; FOUND: pointers.cu:2:1: note: 'window' holds a shared-window address
; FOUND: pointers.cu:4:1: note: 'tagged' holds a generic address
; FOUND: pointers.cu:5:1: note: 'shared_array.data' holds a shared-window address
; FOUND: pointers.cu:9:1: warning: 'automatic_window' lies at a shared-window address that is computed at run time
; FOUND: pointers.cu:7:1: note: 'direct' is described as a local variable
; FOUND: pointers.cu:8:1: note: 'from_two' is described as a local variable{{.*}}[debug-info]
; FOUND-NOT: [debug-info]
; RUN: %smemfix check %t/in.ll 2>&1 | grep "warning: 'tagged' holds a generic address"

; RUN: %debug-llc < %t/out.ll | %dwarf | FileCheck %s
; RUN: %nvvm --verify -g -opt=0 %t/out.ll | %dwarf | FileCheck %s
; CHECK: direct: int[8] in class 8 at 0x400;
; CHECK-NEXT: from_two: int[8] in class 8 at 0x408;
; CHECK-NEXT: generic: int*;
; CHECK-NEXT: local_array: {size: long, data: int*};
; CHECK-NEXT: shared_array: {size: long, data: int* class 8};
; CHECK-NEXT: tagged: int*;
; CHECK-NEXT: window: int* class 8;

; The copy has no identifier, by which it would be merged back.
; RUN: grep -c 'identifier: "Array"' %t/out.ll | grep -x 1

; No instruction changes.
; RUN: %llvm-bin/opt -strip-debug -S < %t/in.ll | grep -v "^!" > %t/in.stripped
; RUN: %llvm-bin/opt -strip-debug -S < %t/out.ll | grep -v "^!" | diff - %t/in.stripped

; RUN: sed s/FullDebug/LineTablesOnly/ %t/in.ll > %t/lines.ll
; RUN: %untouched %t/lines.ll
