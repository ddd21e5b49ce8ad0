; RUN: %cases %s %t

; RUN: not %opt -passes=smemfix-check -disable-output %t/sized.ll 2>&1 | FileCheck %s --check-prefix=ERROR
; ERROR: error: {{.*}}in function kernel{{.*}}'dyn' is given 16 static bytes{{.*}} [sized-extern]
; ERROR-NEXT: note: writes past them
; ERROR-NEXT: help: it needs an unsized declaration

; RUN: %opt -passes=smemfix,smemfix,smemfix-check -pass-remarks=smemfix -S %t/sized.ll 2>%t/remarks | FileCheck %s -DALIGN=16
; RUN: grep -c 'note: .*repaired with an unsized declaration' %t/remarks | grep -x 1
; RUN: %opt -passes='default<O0>' -S %t/sized.ll | FileCheck %s -DALIGN=16
; RUN: %opt -passes='lto<O2>' -S %t/sized.ll | FileCheck %s -DALIGN=16
; RUN: %opt -passes='smemfix<keep=other;align=128>' -S %t/sized.ll | FileCheck %s -DALIGN=128
; RUN: env SMEMFIX_OPTIONS=--align=256 %opt -O2 -S %t/sized.ll | FileCheck %s -DALIGN=256
; RUN: env SMEMFIX_OPTIONS=align=256 %opt -passes='smemfix<align=64>' -S %t/sized.ll | FileCheck %s -DALIGN=64
; CHECK: @dyn = external {{.*}}addrspace(3) global [0 x i8], align [[ALIGN]]

; RUN: not %opt -passes='smemfix<align=3>' -disable-output %t/sized.ll 2>&1 | grep "smemfix: 'align' takes a power of two"
; RUN: env SMEMFIX_OPTIONS=bogus not %opt -O1 -disable-output %t/sized.ll 2>&1 | grep "SMEMFIX_OPTIONS: unknown option 'bogus'"

; With no function to hang it on, an error still gets out.
; RUN: not %opt -passes=smemfix -disable-output %t/bare.ll 2>&1 | grep 'error: .*\[initializer\]'

; RUN: %llvm-bin/opt -S %t/host.ll > %t/plain.ll
; RUN: %opt -passes=smemfix -S %t/host.ll | diff - %t/plain.ll

; Only the optimiser puts this address into an initializer.
; RUN: %smemfix check %t/late.ll 2>&1 | count 0
; RUN: not %opt -O2 -disable-output %t/late.ll 2>&1 | grep '\[address-in-initializer\]'

; Only the optimiser shows that this indirect call is a use.
; RUN: %opt -O2 -S %t/indirect.ll | grep '@tile = .*align 128'

; It must not link an LLVM of its own.
; RUN: readelf -d %test-bin/../../lib/smemfix/SmemFix-%major.so | not grep -i 'NEEDED.*llvm'

;--- sized.ll
@dyn = external addrspace(3) global i128
define void @kernel() {
  store volatile i128 0, i128 addrspace(3)* @dyn, align 16
  ret void
}
;--- indirect.ll
@tile = addrspace(3) global [128 x i8] undef, align 1
define internal void @store_tile(ptr %p) {
  call void asm sideeffect "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [$0, {0}], [$1];", "l,l"(ptr null, ptr %p)
  ret void
}
define internal void @apply(ptr %function) {
  call void %function(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}
define void @kernel() {
  call void @apply(ptr @store_tile)
  ret void
}
;--- bare.ll
@answer = addrspace(3) global i32 42, align 4
;--- host.ll
target triple = "x86_64-unknown-linux-gnu"
@dyn = external addrspace(3) global i128
;--- late.ll
@tile = addrspace(3) global i32 undef, align 4
@pointer = addrspace(1) global ptr addrspace(3) null
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @set, ptr null }]
define internal void @set() {
  store ptr addrspace(3) @tile, ptr addrspace(1) @pointer
  ret void
}
