-- Posts the file that the first argument names, and ends wrk's output with one line of JSON.

function init(args)
  wrk.method = "POST"
  wrk.body = assert(io.open(args[1], "rb")):read("*a")
end

function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do
    errors = errors + count
  end
  print(string.format('{"requests": %d, "errors": %d, "seconds": %f, "slow": %f}',
    summary.requests, errors, summary.duration / 1e6, latency:percentile(99) / 1e6))
end
