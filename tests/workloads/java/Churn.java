import java.nio.charset.StandardCharsets;

/**
 * Churn SECONDS: loads, runs and unloads classes that differ only in their names, so that each gets
 * the addresses of an earlier one. Those whose number ends in N run under kindN() alone.
 */
public class Churn {
  static volatile long sink;

  static class Loader extends ClassLoader {
    Runnable make(String template, int number) throws ReflectiveOperationException {
      byte[] bytes = template.replace("00000", String.format("%05d", number))
          .getBytes(StandardCharsets.ISO_8859_1);
      return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
    }
  }

  public static class Shape00000 implements Runnable {
    static long inner00000(long x) {
      for (long i = 0; i < 20; i++) x = x * 31 + i;
      return x;
    }

    static long work00000(long x) {
      return inner00000(x) + 1;
    }

    @Override
    public void run() {
      long x = 0;
      for (int i = 0; i < 100; i++) x += work00000(x);
      Churn.keep(x);
    }
  }

  public static void keep(long x) {
    sink = x;
  }

  static void kind0(Runnable shape) { shape.run(); }
  static void kind1(Runnable shape) { shape.run(); }
  static void kind2(Runnable shape) { shape.run(); }
  static void kind3(Runnable shape) { shape.run(); }
  static void kind4(Runnable shape) { shape.run(); }

  static void run(Runnable shape, int kind) {
    for (int i = 0; i < 300; i++) {
      switch (kind) {
        case 0: kind0(shape); break;
        case 1: kind1(shape); break;
        case 2: kind2(shape); break;
        case 3: kind3(shape); break;
        default: kind4(shape);
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    String template = new String(
        Churn.class.getResourceAsStream("Churn$Shape00000.class").readAllBytes(),
        StandardCharsets.ISO_8859_1);
    long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
    for (int serial = 1; System.nanoTime() < end; serial++) {
      run(new Loader().make(template, 10 * serial + serial % 5), serial % 5);
      if (serial % 3 == 0) System.gc();
    }
  }
}
