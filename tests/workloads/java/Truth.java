import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Truth SECONDS [rest]: reaches burn() in many ways, and prints each of those stacks as the JVM
 * itself gives it. heavy() takes three times as long as light().
 */
public class Truth {
  static volatile long sink;
  static boolean isPrinting = true;

  static void print() {
    Deque<String> frames = new ArrayDeque<>();
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      String place = " (" + frame.getFileName() + ":" + frame.getLineNumber() + ")";
      frames.push(frame.getClassName() + "." + frame.getMethodName()
          + (frame.isNativeMethod() ? "" : place));
    }
    frames.removeLast();
    frames.removeLast();
    System.out.println(String.join(";", frames));
  }

  static long burn(long x) {
    if (isPrinting) print();
    // A loop with a long counter polls for safepoints under every collector.
    for (long i = 0; i < 3000; i += 1 + (x >>> 63)) x = x * 31 + (x >>> 7) & Long.MAX_VALUE;
    return x;
  }

  static long inner(long x) {
    return burn(x) + 1;
  }

  static long light(long x) {
    return inner(x) + 2;
  }

  static long heavy(long x) {
    x = inner(x);
    x = inner(x);
    return inner(x);
  }

  static long recursion(int depth) {
    return depth == 0 ? burn(1) : recursion(depth - 1) + 1;
  }

  static long größe𝒙() {
    return burn(2);
  }

  static class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    Failure() {
      super(null, null, false, false);
      sink += burn(3);
    }
  }

  static native long throughNative(long x);

  static long calledBack(long x) {
    return burn(x);
  }

  static void round() {
    sink += heavy(sink);
    sink += light(sink);
    sink += recursion(12);
    sink += größe𝒙();
    sink += throughNative(sink);
    try {
      throw new Failure();
    } catch (Failure failure) {
      sink++;
    }
  }

  static void work(double seconds) {
    long end = System.nanoTime() + (long) (seconds * 1e9);
    do {
      round();
      if (isPrinting) System.out.println();
      isPrinting = false;
    } while (System.nanoTime() < end);
  }

  static void rest(double seconds) throws InterruptedException {
    System.out.println("resting");
    Thread.sleep((long) (seconds * 1000));
  }

  public static void main(String[] arguments) throws InterruptedException {
    System.loadLibrary("truth_jni");
    double seconds = Double.parseDouble(arguments[0]);
    if (arguments.length > 1) {
      rest(seconds);
    } else {
      work(seconds);
    }
  }
}
