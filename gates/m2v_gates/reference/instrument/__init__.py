"""Rewrites AIR into LLVM IR for the CPU, with calls to the runtime that check what it does.

    %v = load float, ptr addrspace(1) %p    ->    %h = call @read(%p, 4, 4)
    %w = fadd float %v, %v                        %v = load float, ptr %h
                                                  %w = call @fadd(%v, %v)

Branches, integer arithmetic and address arithmetic stay as they are, so LLVM gives them their
meaning. Memory accesses, float arithmetic, intrinsics and whatever may be undefined become calls.

    module         the whole module: its globals, and a `main` that the scheduler can call
    functions      one function: block coverage, and the points where lanes reconverge
    sizes          variables whose length is computed
    undefined      `undef` and `poison` operands
    regrouping     float expressions that fast math lets a compiler regroup
    instructions   one instruction
    wide_integers  divisions and shifts of more than 64 bits
    emitter        the names, numbers and declarations that all of these share
"""
