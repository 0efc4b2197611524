/* The unlay command: opens the data and hands it to the command that was asked for. */
#include <locale.h>
#include <signal.h>

#include "commands.h"

static void run_on(const request *asked, unlay_context *context, unlay_names paths, text *out)
{
    input from;
    unlay_error error;
    if (!open_input(asked, context, paths, &from)) return;
    const unlay_status status = commands[asked->command].run(asked, &from, out, &error);
    close_input(&from);
    text_flush(out);
    failed(status, &error);
}

static void log_line(void *user, unlay_log_level level, const char *message)
{
    const request *asked = user;
    if (level == UNLAY_LOG_WARNING) note("warning: %s", message);
    else if (asked->verbose) note("%s", message);
}

static void run(request *asked, text *out)
{
    const unlay_context_options options = {.struct_size = sizeof options,
                                           .logger = {log_line, asked},
                                           .threads = UNLAY_ALL_CORES,
                                           .limits = asked->limits};
    unlay_context *context;
    unlay_error error;
    if (failed(unlay_context_create(&options, &context, &error), &error)) return;
    if (asked->version) {
        text_format(out, "unlay %s (%s)\n", unlay_version(), unlay_context_tier(context));
    } else if (load_keys(&asked->keys) && load_schemas(asked, context)) {
        const size_t step = asked->command == CHECK ? 1 : asked->paths.count;
        for (size_t i = 0; i < asked->paths.count; i += step)
            run_on(asked, context, (unlay_names){asked->paths.names + i, step}, out);
    }
    unlay_context_close(context);
}

int main(int count, char **arguments)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* The output is UTF-8 in any locale; this tells wcwidth so. */
    if (!setlocale(LC_CTYPE, "C.UTF-8")) setlocale(LC_CTYPE, "");

    request asked;
    text out = {0};
    if (parse_request(count, arguments, &asked)) {
        if (asked.help) add_help(&out, asked.command);
        else if (asked.manual) add_manual(&out);
        else run(&asked, &out);
    }
    text_flush(&out);
    text_free(&out);
    free_request(&asked);
    return exit_status();
}
