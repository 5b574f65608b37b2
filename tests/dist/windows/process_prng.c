/* Stands in for bcryptprimitives.dll, which Windows 10 has and Wine 8 lacks. It goes into no package. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, (ULONG)count); }
