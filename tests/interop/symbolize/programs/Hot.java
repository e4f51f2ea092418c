import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

public class Hot {
  static long churn(long x) {
    for (int i = 0; i < 1000; i++) x = x * 31 + (x >> 7);
    return x;
  }

  public static void main(String[] arguments) {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long end = threads.getCurrentThreadCpuTime() + 700_000_000L;
    long x = 1;
    while (threads.getCurrentThreadCpuTime() < end) {
      for (int i = 0; i < 1000; i++) x = churn(x + i);
    }
    System.out.println(x);
  }
}
