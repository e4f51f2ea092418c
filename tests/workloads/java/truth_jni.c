// Java calls this, and this calls Java.

#include <jni.h>

__attribute__((noinline)) static jlong native_burn(jlong x) {
  for (volatile int i = 0; i < 1000; ++i) continue;
  return x;
}

JNIEXPORT jlong JNICALL Java_Truth_throughNative(JNIEnv* env, jclass owner,
                                                 jlong x) {
  jmethodID back = (*env)->GetStaticMethodID(env, owner, "calledBack", "(J)J");
  return (*env)->CallStaticLongMethod(env, owner, back, native_burn(x)) + 1;
}
