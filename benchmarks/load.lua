-- Posts each line of the file that the first argument names in turn, with a new serial number in place of
-- each run of twelve #, and ends wrk's output with one line of JSON.

local requests, sent = {}, 0
local MARK, FIRST = string.rep("#", 12), os.time() % 1e5 * 1e7

function init(args)
  for body in io.lines(args[1]) do
    local pieces = {}
    for piece in (wrk.format("POST", nil, nil, body) .. MARK):gmatch("(.-)" .. MARK) do
      pieces[#pieces + 1] = piece
    end
    requests[#requests + 1] = pieces
  end
end

function request()
  sent = sent + 1
  local pieces = requests[sent % #requests + 1]
  return #pieces == 1 and pieces[1] or table.concat(pieces, string.format("%012.0f", FIRST + sent))
end

function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do
    errors = errors + count
  end
  print(string.format('{"requests": %d, "errors": %d, "seconds": %f, "slow": %f}',
    summary.requests, errors, summary.duration / 1e6, latency:percentile(99) / 1e6))
end
