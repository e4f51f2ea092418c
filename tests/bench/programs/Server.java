import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;

/** Keeps the JVM's own code busy, as a server does: a cache that churns, exceptions and threads. */
public class Server {
  private static final Map<Integer, List<String>> sessions = new ConcurrentHashMap<>();

  private static int serve() {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    int failures = 0;
    for (int request = 0; request < 1000; request++) {
      List<String> fields = new ArrayList<>();
      for (int i = 0; i < 4; i++) {
        fields.add(String.format("%x", random.nextInt(400)));
      }
      sessions.put(random.nextInt(300_000), fields);
      try {
        Integer.parseInt(fields.get(0).intern());
      } catch (NumberFormatException e) {
        failures += e.getStackTrace().length;
      }
    }
    return failures;
  }

  public static void main(String[] arguments) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(2);
    while (true) {
      Future<Integer> first = pool.submit(Server::serve);
      pool.submit(Server::serve).get();
      first.get();
    }
  }
}
