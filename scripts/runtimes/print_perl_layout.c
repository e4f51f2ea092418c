// Prints a cairn_perl_layout for the Perl headers that it is built with.

// clang-format off
#define PERL_CORE
#include <EXTERN.h>
#include <perl.h>
// clang-format on

#include "print_layout.h"

#define VARIABLE(name, member) OFFSET(name, struct interpreter, member)
#define LATE_VARIABLE(name, member)                 \
  OFFSET_AFTER(name, struct interpreter, member,    \
               sizeof(Stat_t) + sizeof(Sigjmp_buf), \
               "CAIRN_ARCH_STAT_SIZE + CAIRN_ARCH_JMP_BUF_SIZE")

// Of the word that follows op_targ.
#define OP_BITS(name, member, value)             \
  do {                                           \
    OP op = {.member = value};                   \
    FIELD(name, *(const U32*)(&op.op_targ + 1)); \
  } while (0)

static void print_interpreter(void) {
  VARIABLE(stack_top, Istack_sp);
  VARIABLE(stack_start, Istack_base);
  VARIABLE(stack_end, Istack_max);
  VARIABLE(statement, Icurcop);
  VARIABLE(stack, Icurstack);
  VARIABLE(stack_info, Icurstackinfo);
  LATE_VARIABLE(start_result, Istart_env.je_ret);
  LATE_VARIABLE(main_root, Imain_root);
  LATE_VARIABLE(eval_root, Ieval_root);
  LATE_VARIABLE(compiling, Icompiling);
  LATE_VARIABLE(sequence, Icop_seqmax);
}

static void print_contexts(void) {
  OFFSET(info_stack, PERL_SI, si_stack);
  OFFSET(info_contexts, PERL_SI, si_cxstack);
  OFFSET(info_previous, PERL_SI, si_prev);
  OFFSET(info_top, PERL_SI, si_cxix);
  OFFSET(info_top_call, PERL_SI, si_cxsubix);
  FIELD(context_size, sizeof(PERL_CONTEXT));
  OFFSET(context_statement, PERL_CONTEXT, blk_oldcop);
  OFFSET(context_return, PERL_CONTEXT, blk_sub.retop);
  OFFSET(context_previous, PERL_CONTEXT, blk_sub.old_cxsubix);
  OFFSET(context_sub, PERL_CONTEXT, blk_sub.cv);
  OFFSET(context_format, PERL_CONTEXT, blk_format.cv);
  FIELD(context_mask, CXTYPEMASK);
  FIELD(is_block, CXt_BLOCK);
  FIELD(is_sub, CXt_SUB);
  FIELD(is_format, CXt_FORMAT);
  FIELD(is_eval, CXt_EVAL);
  FIELD(string_eval_flag, CXp_REAL);
#ifdef CXp_EVALBLOCK
  FIELD(block_eval_flag, CXp_EVALBLOCK);
#else
  FIELD(block_eval_flag, CXp_TRYBLOCK);
#endif
  FIELD(pattern_flag, CXp_SUB_RE);
  FIELD(repeat_flag, CXp_SUB_RE_FAKE);
}

static void print_ops(void) {
  OFFSET(op_next, OP, op_next);
  OFFSET(op_sibling, OP, op_sibparent);
  OFFSET(op_former_type, OP, op_targ);
  FIELD(op_bits, offsetof(OP, op_targ) + sizeof(PADOFFSET));
  OFFSET(op_first_child, UNOP, op_first);
  OFFSET(op_line, COP, cop_line);
  OFFSET(op_file, COP, cop_file);
  OFFSET(op_sequence, COP, cop_seq);
  FIELD(slot_size, OPSLOT_HEADER);
  OFFSET(slot_distance, OPSLOT, opslot_offset);
  OPSLOT* slot = (OPSLOT*)&(char[1024]){0}[512];
  FIELD(slab_head, (char*)slot - (char*)&OpSLAB(&slot->opslot_op));
  FIELD(statement_to_scope, OP_SCOPE - OP_NEXTSTATE);
  OP_BITS(op_type_mask, op_type, ~0);
  OP_BITS(in_slab_flag, op_slabbed, 1);
  OP_BITS(sibling_flag, op_moresib, 1);
  OP_BITS(children_flag, op_flags, OPf_KIDS);
}

static void print_values(void) {
  OFFSET(value_flags, SV, sv_flags);
  OFFSET(value_array, SV, sv_u);
  FIELD(code_type, SVt_PVCV);
  FIELD(format_type, SVt_PVFM);
  FIELD(glob_type, SVt_PVGV);
  FIELD(hash_type, SVt_PVHV);
  OFFSET(code_package, XPVCV, xcv_stash);
  OFFSET(code_root, XPVCV, xcv_root_u);
  OFFSET(code_glob, XPVCV, xcv_gv_u);
  OFFSET(code_file, XPVCV, xcv_file);
  OFFSET(code_flags, XPVCV, xcv_flags);
  OFFSET(glob_name, XPVGV, xiv_u.xivu_namehek);
  OFFSET(glob_package, XPVGV, xnv_u.xgv_stash);
  OFFSET(hash_last_bucket, XPVHV, xhv_max);
#if PERL_VERSION >= 36
  OFFSET(hash_extra, struct xpvhv_with_aux, xhv_aux);
#endif
  OFFSET(extra_name, struct xpvhv_aux, xhv_name_u);
  OFFSET(extra_name_count, struct xpvhv_aux, xhv_name_count);
  OFFSET(key_length, HEK, hek_len);
  OFFSET(key_data, HEK, hek_key);
  FIELD(has_extra_flag, SVf_OOK);
  FIELD(anonymous_flag, CVf_ANON);
  FIELD(own_glob_flag, CVf_CVGV_RC);
  FIELD(no_glob_flag, CVf_NAMED);
  FIELD(lexical_flag, CVf_LEXICAL);
}

int main(void) {
  PRINT("    {.minor_version = %d,\n", PERL_VERSION);
  print_interpreter();
  print_contexts();
  print_ops();
  print_values();
  PRINT("    },\n");
}
