/* Runs CODE in the bundled Python, inside this very process, so that the system sees dpmed and not Python: its name
   and icon in the taskbar or Dock, and the documents that are sent to it.

   The build defines CODE, and INTERPRETER and LIBRARY as paths from this program's folder. Python is told that it is
   INTERPRETER, so that sys.executable can start child processes. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BROKEN "dpmed could not load its own files. Please install it again."

#ifdef _WIN32
#include <windows.h>
#include <shellapi.h>
#include <wchar.h>

#define LONGEST_PATH 32768

static wchar_t *beside_me(const wchar_t *relative) {
    wchar_t *joined = calloc(LONGEST_PATH + MAX_PATH, sizeof *joined), *path = calloc(LONGEST_PATH, sizeof *path);
    GetModuleFileNameW(NULL, joined, LONGEST_PATH);
    wcscpy(wcsrchr(joined, L'\\') + 1, relative);
    GetFullPathNameW(joined, LONGEST_PATH, path, NULL);
    return path;
}

int main(void) {
    AddDllDirectory(beside_me(INTERPRETER L"/.."));
    HMODULE python = LoadLibraryExW(beside_me(LIBRARY), NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    int (*py_main)(int, wchar_t **) = python ? (void *)GetProcAddress(python, "Py_Main") : NULL;
    if (!py_main) {
#ifdef WINDOWED
        MessageBoxA(NULL, BROKEN, "dpmed", MB_ICONERROR);
#else
        fputs(BROKEN "\n", stderr);
#endif
        return 1;
    }
    int count;
    wchar_t **given = CommandLineToArgvW(GetCommandLineW(), &count), **arguments = calloc(count + 4, sizeof *arguments);
    memcpy(arguments, (wchar_t *[]){beside_me(INTERPRETER), L"-I", L"-c", CODE}, 4 * sizeof *arguments);
    memcpy(arguments + 4, given + 1, (count - 1) * sizeof *arguments);
    return py_main(count + 3, arguments);
}

#else
#include <dlfcn.h>
#include <limits.h>
#include <mach-o/dyld.h>

/* Links are followed, so that a link to the command works from any folder. */
static char *beside_me(const char *relative) {
    char me[PATH_MAX], joined[2 * PATH_MAX];
    uint32_t size = sizeof me;
    if (_NSGetExecutablePath(me, &size) || !realpath(me, joined)) return NULL;
    strcpy(strrchr(joined, '/') + 1, relative);
    return realpath(joined, NULL);
}

int main(int count, char **given) {
    char *interpreter = beside_me(INTERPRETER), *library = beside_me(LIBRARY);
    /* Extension modules look for Python's symbols among the global ones. */
    void *python = interpreter && library ? dlopen(library, RTLD_NOW | RTLD_GLOBAL) : NULL;
    int (*py_main)(int, char **) = python ? dlsym(python, "Py_BytesMain") : NULL;
    if (!py_main) {
        const char *cause = dlerror();
        fprintf(stderr, BROKEN "\n%s\n", cause ? cause : "");
        return 1;
    }
    char **arguments = calloc(count + 4, sizeof *arguments);
    memcpy(arguments, (char *[]){interpreter, "-I", "-c", CODE}, 4 * sizeof *arguments);
    memcpy(arguments + 4, given + 1, (count - 1) * sizeof *arguments);
    return py_main(count + 3, arguments);
}
#endif
