/*
 * Usage: holder renamer|scanner FILE. Holds the file open until its input ends.
 * A renamer holds it as MoveFileEx does between its two steps, and a scanner as virus scanners do.
 */
#include <stdio.h>
#include <string.h>
#include <windows.h>

int main(int count, char **arguments) {
    if (count != 3) return 2;
    int renames = strcmp(arguments[1], "renamer") == 0;
    DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | (renames ? FILE_SHARE_DELETE : 0);
    HANDLE file = CreateFileA(arguments[2], renames ? DELETE : GENERIC_READ, sharing, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) return 1;
    puts("held");
    fflush(stdout);
    getchar();
    return 0;
}
