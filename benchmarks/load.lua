-- Posts each line of the file that the first argument names in turn,
-- and ends wrk's output with one line of JSON.

local requests, sent = {}, 0

function init(args)
  for body in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, nil, body)
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do
    errors = errors + count
  end
  print(string.format('{"requests": %d, "errors": %d, "seconds": %f, "slow": %f}',
    summary.requests, errors, summary.duration / 1e6, latency:percentile(99) / 1e6))
end
