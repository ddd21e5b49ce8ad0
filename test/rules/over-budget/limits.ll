; The limits that limits.ptx confirms with ptxas apply to IR too.
; RUN: %cases %s %t

; DEFINE: %{arch} =
; DEFINE: %{limit} =
; DEFINE: %{check} = \
; DEFINE:   sed "s/LARGE/$((%{limit} - 16))/g" %t/in.ll | %smemfix check --arch=%{arch} - 2>&1 | count 0 && \
; DEFINE:   sed "s/LARGE/$((%{limit} - 15))/g" %t/in.ll | not %smemfix check --arch=%{arch} --format=json - | \
; DEFINE:   FileCheck %s '-D#LIMIT=%{limit}' -DARCH=%{arch} --implicit-check-not='"rule"'

; CHECK: "rule": "over-budget", "severity": "error", "symbol": "kernel",
; CHECK-SAME: [[#LIMIT+1]] bytes{{.*}} [[#LIMIT]] on [[ARCH]]{{.*}}'large' ([[#LIMIT-15]]), 'small' (1)

; REDEFINE: %{arch} = sm_75
; REDEFINE: %{limit} = 49152
; RUN: %{check}
; REDEFINE: %{arch} = sm_90
; REDEFINE: %{limit} = 49152
; RUN: %{check}
; REDEFINE: %{arch} = sm_100f
; REDEFINE: %{limit} = 49152
; RUN: %{check}
; REDEFINE: %{arch} = sm_90a
; REDEFINE: %{limit} = 232448
; RUN: %{check}
; REDEFINE: %{arch} = sm_100a
; REDEFINE: %{limit} = 232448
; RUN: %{check}
; REDEFINE: %{arch} = sm_120a
; REDEFINE: %{limit} = 101376
; RUN: %{check}

; Without --arch, a kernel's own target counts.
; RUN: sed 's/LARGE/59984/g; s/() {/() "target-cpu"="sm_90" {/' %t/in.ll | not %smemfix check - 2>&1 | FileCheck %s --check-prefix=BOTH -DSEVERITY=error
; RUN: sed 's/LARGE/59984/g; s/() {/() "target-cpu"="sm_90a" {/' %t/in.ll | %smemfix check - 2>&1 | count 0
; RUN: sed 's/LARGE/59984/g; s/@kernel() /&"target-cpu"="sm_90" /' %t/in.ll > %t/one.ll
; RUN: %untouched %t/one.ll | grep "error: kernel 'kernel' "
; RUN: sed -i s/sm_90/sm_90a/ %t/one.ll
; RUN: %untouched %t/one.ll | not grep "kernel 'kernel' "

; With no target at all, it is an error only if none would do.
; RUN: sed 's/LARGE/59984/g' %t/in.ll | %smemfix check - 2>&1 | FileCheck %s --check-prefix=BOTH -DSEVERITY=warning
; RUN: sed 's/LARGE/299984/g' %t/in.ll | not %smemfix check - 2>&1 | FileCheck %s --check-prefix=BOTH -DSEVERITY=error
; BOTH: [[SEVERITY]]: {{.*}}'kernel'{{.*}} [over-budget]
; BOTH: [[SEVERITY]]: {{.*}}'kernel_within'{{.*}} [over-budget]
; BOTH-NOT: ]

;--- in.ll
@small = addrspace(3) global i8 undef, align 1
@large = internal addrspace(3) global [LARGE x i8] undef, align 16
define void @helper() {
  store volatile i8 0, i8 addrspace(3)* getelementptr ([LARGE x i8], [LARGE x i8] addrspace(3)* @large, i32 0, i32 0)
  ret void
}
; Only this kernel reaches both variables, of which one is padded.
define void @kernel() {
  store volatile i8 0, i8 addrspace(3)* @small
  call void @helper()
  ret void
}
define void @kernel_within() {
  call void @helper()
  ret void
}
