/* bcryptprimitives.dll, which Windows has and Wine 8 lacks. Libraries written in Rust ask it for random bytes.
   It is for the check under Wine alone, and is never bundled. */

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) { return RtlGenRandom(bytes, (ULONG)count); }
