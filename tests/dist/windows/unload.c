/* Frees the DLL while a generator's threads run in it, as a host with plugins may. */
#include <idgen.h>
#include <stdio.h>
#include <windows.h>

#define FROM(library, function) ((__typeof__(&function))(void (*)(void))GetProcAddress(library, #function))

int main(void) {
    HMODULE library = LoadLibraryA("idgen.dll");
    idgen_t *ids;
    int64_t id;
    if (!library || FROM(library, idgen_init)("file:ids timeout=60s", &ids)) return 1;
    if (FROM(library, idgen_next)(ids, "a", &id)) return 2;
    FreeLibrary(library);
    puts(GetModuleHandleA("idgen.dll") ? "still loaded" : "unloaded");
    return 0;
}
