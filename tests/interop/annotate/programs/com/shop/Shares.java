package com.shop;

import java.lang.management.ManagementFactory;

/** The first line of work takes three times as long as the second. */
public class Shares {
  static long value = 3;

  static long spin(long x, int steps) {
    for (int i = 0; i < steps; i++) x = x * x ^ i;
    return x;
  }

  static void work() { // work begins
    value = spin(value, 300000); // heavy
    value = spin(value, 100000); // light
  } // work ends

  public static void main(String[] arguments) {
    while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 7e8) work();
  }
}
