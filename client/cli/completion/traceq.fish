function __traceq_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct | string unescape)
    $words[1] --complete $words[2..] "$typed" 2>/dev/null
end
complete -c traceq -f -a '(__traceq_complete)'
complete -c traceq -l svg -l output -l token-file -l ca -l cert -l key -r -F
