/** Deep recursion|distinct: spins below 30 frames of one method, or of as many. */
public class Deep {
  static volatile long sink;

  static void spin() {
    for (long i = 0; i < 2000; i++) sink = i;
  }

  static void recursion(int depth) {
    if (depth == 0) {
      spin();
    } else {
      recursion(depth - 1);
    }
  }

  static void f0() { f1(); } static void f1() { f2(); }
  static void f2() { f3(); } static void f3() { f4(); }
  static void f4() { f5(); } static void f5() { f6(); }
  static void f6() { f7(); } static void f7() { f8(); }
  static void f8() { f9(); } static void f9() { f10(); }
  static void f10() { f11(); } static void f11() { f12(); }
  static void f12() { f13(); } static void f13() { f14(); }
  static void f14() { f15(); } static void f15() { f16(); }
  static void f16() { f17(); } static void f17() { f18(); }
  static void f18() { f19(); } static void f19() { f20(); }
  static void f20() { f21(); } static void f21() { f22(); }
  static void f22() { f23(); } static void f23() { f24(); }
  static void f24() { f25(); } static void f25() { f26(); }
  static void f26() { f27(); } static void f27() { spin(); }

  public static void main(String[] arguments) {
    for (boolean recurses = arguments[0].equals("recursion");;) {
      if (recurses) {
        recursion(27);
      } else {
        f0();
      }
    }
  }
}
