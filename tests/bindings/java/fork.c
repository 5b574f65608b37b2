/* The native methods of Forking.java, declared without jni.h: they use none of their arguments. */
#include <sys/wait.h>
#include <unistd.h>

/* Returns 1 in the child. In the parent it returns 0, once the child has ended. */
unsigned char Java_Forking_forkAndWait(void) {
    pid_t child = fork();
    if (child > 0) waitpid(child, NULL, 0);
    return child == 0;
}

void Java_Forking_exitAtOnce(void) { _exit(0); }
