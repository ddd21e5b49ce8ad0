; A declaration of any type keeps the alignment that llc gave it, with or without a data layout.
; RUN: %cases %s %t
; RUN: %repair %t/types.ll %t/out.ll
; RUN: %llc < %t/out.ll | FileCheck %s
; RUN: %llc < %t/types.ll | FileCheck %s --check-prefix=BEFORE
; RUN: sed '/^target datalayout/d' %t/types.ll > %t/bare.ll
; RUN: %repair %t/bare.ll %t/out.ll
; RUN: %llc < %t/out.ll | FileCheck %s

; BEFORE-DAG: .align 4 .u32 scalar;
; BEFORE-DAG: .align 8 .b8 array[32];
; BEFORE-DAG: .align 16 .b8 record[32];
; BEFORE-DAG: .align 16 .b8 vector[16];
; BEFORE-DAG: .align 2 .{{[ub][0-9]+}} lowered
; BEFORE-DAG: .align 16 .b8 weak[16];

; CHECK-DAG: .extern .shared .align 4 .b8 scalar[];
; CHECK-DAG: .extern .shared .align 8 .b8 array[];
; CHECK-DAG: .extern .shared .align 16 .b8 record[];
; CHECK-DAG: .extern .shared .align 16 .b8 vector[];
; CHECK-DAG: .extern .shared .align 2 .b8 lowered[];
; CHECK-DAG: .extern .shared .align 16 .b8 weak[];
; CHECK-DAG: .extern .shared .align 4 .b8 weak_empty[];

;--- types.ll
@scalar = external addrspace(3) global i32
@array = external addrspace(3) global [4 x double]
@record = external addrspace(3) global { i8, i128 }
@vector = external addrspace(3) global <4 x float>
@lowered = external addrspace(3) global i64, align 2
@weak = extern_weak addrspace(3) global i128
@weak_empty = extern_weak addrspace(3) global [0 x i32]
