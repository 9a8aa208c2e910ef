// Truth: hot() runs only under first() and second(), three parts to one; zlib's deflate() only under packing().
import java.util.Random;
import java.util.zip.Deflater;

public class Shares {
  static long sink;

  static long hot(int count) {
    long value = sink;
    for (int i = 0; i < count; i++) value = value * 6364136223846793005L + (value >>> 29) + i;
    return value;
  }

  static void first() { sink += hot(3_000_000); }

  static void second() { sink += hot(1_000_000); }

  static void packing(byte[] data) {
    Deflater deflater = new Deflater();
    deflater.setInput(data);
    deflater.finish();
    while (!deflater.finished()) deflater.deflate(new byte[data.length]);
    deflater.end();
  }

  public static void main(String[] arguments) {
    byte[] data = new byte[1 << 18];
    new Random(1).nextBytes(data);
    for (int round = Integer.parseInt(arguments[1]); round > 0; round--) {
      if (arguments[0].equals("packing")) {
        packing(data);
      } else {
        first();
        second();
      }
    }
  }
}
