/* A git.exe for the tests under Wine, which has none. It runs the system's Git and passes on its
 * input, output and exit code. Only fixtures use it, and it is never shipped. */

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { MOST_WORDS = 4096 };

static char *words[MOST_WORDS + 1];
static int count;

static void add(char *word) {
  if (count == MOST_WORDS) abort();
  words[count++] = word;
}

/* UTF-8, with a path on Wine's drive Z: as the system spells it. */
static char *for_unix(const wchar_t *wide) {
  int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
  char *text = malloc(size);
  WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
  char *path = strstr(text, "Z:\\");
  if (!path) path = strstr(text, "Z:/");
  if (path) {
    memmove(path, path + 2, strlen(path + 2) + 1);
    for (; *path; path++)
      if (*path == '\\') *path = '/';
  }
  return text;
}

static void copy(FILE *from, FILE *to) {
  char buffer[1 << 16];
  for (size_t size; (size = fread(buffer, 1, sizeof buffer, from));) fwrite(buffer, 1, size, to);
}

/* Gives the paths that Git prints their drive, as Git for Windows would. */
static void copy_paths(FILE *from, FILE *to) {
  char line[1 << 16];
  while (fgets(line, sizeof line, from)) {
    int label = strncmp(line, "worktree ", 9) ? 0 : 9;
    fprintf(to, "%.*s%s%s", label, line, line[label] == '/' ? "Z:" : "", line + label);
  }
}

static int prints_paths(void) {
  return wcsstr(GetCommandLineW(), L" worktree list") || wcsstr(GetCommandLineW(), L" rev-parse");
}

static int is_for_git(const wchar_t *variable) {
  return !wcsncmp(variable, L"GIT_", 4) || !wcsncmp(variable, L"LC_ALL=", 7) ||
         !wcsncmp(variable, L"XDG_CONFIG_HOME=", 16);
}

int wmain(int argc, wchar_t **argv, wchar_t **environment) {
  /* Wine's pipes mean nothing to a Unix program, so the three streams go through files. */
  FILE *streams[] = {stdin, stdout, stderr};
  wchar_t folder[MAX_PATH], files[3][MAX_PATH];
  GetTempPathW(MAX_PATH, folder);
  add("/bin/sh");
  add("-c");
  add("exec <\"$0\" >\"$1\" 2>\"$2\"; shift 2; exec env -C \"$@\"");
  for (int stream = 0; stream < 3; stream++) {
    _setmode(stream, _O_BINARY);
    GetTempFileNameW(folder, L"git", 0, files[stream]);
    add(for_unix(files[stream]));
  }
  if (GetFileType(GetStdHandle(STD_INPUT_HANDLE)) == FILE_TYPE_PIPE) {
    FILE *input = _wfopen(files[0], L"wb");
    copy(stdin, input);
    fclose(input);
  }

  add(for_unix(_wgetcwd(NULL, 0)));
  add("HOME=/nonexistent");
  for (; *environment; environment++)
    if (is_for_git(*environment)) add(for_unix(*environment));
  add("git");
  for (int index = 1; index < argc; index++) add(for_unix(argv[index]));
  LONG(WINAPI * spawn)(char **, int) =
      (void *)GetProcAddress(GetModuleHandleW(L"ntdll"), "__wine_unix_spawnvp");
  int code = spawn(words, TRUE);

  for (int stream = 1; stream < 3; stream++) {
    FILE *output = _wfopen(files[stream], L"rb");
    (prints_paths() ? copy_paths : copy)(output, streams[stream]);
    fclose(output);
  }
  for (int stream = 0; stream < 3; stream++) DeleteFileW(files[stream]);
  return code;
}
