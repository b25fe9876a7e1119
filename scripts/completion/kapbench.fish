# Completion for fish. The program says what fits, so this never goes out of date.

function __kapbench_suggest
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    set -l option (string match --regex -- '^--[^=]*=' "$current")
    for line in (printf '%s\n' $words[2..] "$current" | $program completion fish --suggest 2>/dev/null)
        if test "$line" = :files
            __fish_complete_path (string replace --regex -- '^--[^=]*=' '' "$current") | string replace --regex '^' -- "$option"
        else
            printf '%s\n' "$option$line"
        end
    end
end

complete --command kapbench --no-files --arguments '(__kapbench_suggest)'
