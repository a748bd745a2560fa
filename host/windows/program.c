// Readies the console and the standard streams before `main`. Programs link this; libraries do not.
#include <fcntl.h>
#include <io.h>
#include <windows.h>

enum { CONSOLE_BUFFER_BYTES = 4096 };

// A console outlives the program, so it gets its own code pages back.
static UINT input_page, output_page;

static void restore_console(void) {
    fflush(NULL);
    SetConsoleCP(input_page);
    SetConsoleOutputCP(output_page);
}

static void enable_escape_codes(DWORD stream) {
    HANDLE console = GetStdHandle(stream);
    DWORD mode;
    if (!GetConsoleMode(console, &mode)) return;
    if (!SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING)) _putenv("TERM=dumb");
}

// Output has the same bytes as on Linux. A console is buffered: it would otherwise be written a
// byte at a time, which cuts UTF-8 apart.
static void prepare_output(FILE *stream) {
    _setmode(_fileno(stream), _O_BINARY);
    if (_isatty(_fileno(stream))) setvbuf(stream, NULL, _IOFBF, CONSOLE_BUFFER_BYTES);
}

__attribute__((constructor)) static void start_program(void) {
    input_page = GetConsoleCP();
    output_page = GetConsoleOutputCP();
    SetConsoleCP(CP_UTF8);
    SetConsoleOutputCP(CP_UTF8);
    atexit(restore_console);
    enable_escape_codes(STD_OUTPUT_HANDLE);
    enable_escape_codes(STD_ERROR_HANDLE);
    prepare_output(stdout);
    prepare_output(stderr);
    if (!_isatty(_fileno(stdin))) _setmode(_fileno(stdin), _O_BINARY);
    if (!getenv("TMPDIR") && getenv("TEMP")) _putenv_s("TMPDIR", getenv("TEMP"));
}
