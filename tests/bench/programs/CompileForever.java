import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** CompileForever MODULE SOURCES OUTPUT: has javac compile a module of the JDK again and again. */
public class CompileForever {
  public static void main(String[] arguments) throws IOException {
    List<String> words = new ArrayList<>(List.of("-nowarn", "-Xlint:none", "-proc:none",
        "--patch-module", arguments[0] + "=" + arguments[1], "-d", arguments[2]));
    try (Stream<Path> files = Files.walk(Paths.get(arguments[1]))) {
      files.map(Path::toString)
          .filter(name -> name.endsWith(".java") && !name.endsWith("module-info.java"))
          .forEach(words::add);
    }
    while (ToolProvider.getSystemJavaCompiler().run(null, null, System.out,
        words.toArray(new String[0])) == 0) {
      System.out.println("compiled");
    }
  }
}
