	.text
	.macro function name, size
	.type \name, %function
	.size \name, \size
\name:
	.endm

	.globl __impl_fetch, __fetch
	.weak fetch
	function __GI_fetch, 16
	function __impl_fetch, 16
	function fetch, 16
	function __fetch, 16
	.fill 16

	function sizeless, 0
	.fill 16

	function whole, 48
	.fill 16
	function inside, 16
label:
	.fill 32

	function work.part.0.cold, 16
	.fill 32
	.section .note.GNU-stack, "", %progbits
