-- rigcompile wrote this file, and replaces it at each build. It gives one scene's pens the same
-- channels in ArcCreate's editor as they have in the chart's .sc.json, which saving rewrites.

local CHUNK = 256 -- keys in a channel: adding one sorts them all, so a long channel is split
local PHASE_LEAD = 1 / 16 -- ms

-- A key is two numbers of five digits each, in base 52 from the character "(".
local KEY_LENGTH, BASE, ZERO = 10, 52, 40
local TIME_BIAS, VALUE_BIAS = 16777216, 190000000
local ALL_ZEROS = (((ZERO * BASE + ZERO) * BASE + ZERO) * BASE + ZERO) * BASE + ZERO

local function keyCount(track)
  return math.floor(#track.keys / KEY_LENGTH)
end

-- Give a key's time, its value in steps, and whether that value holds until the next key.
local function readKey(track, index)
  local last = index * KEY_LENGTH
  local a, b, c, d, e, f, g, h, i, j = string.byte(track.keys, last - KEY_LENGTH + 1, last)
  local timeAndHold = (((a * BASE + b) * BASE + c) * BASE + d) * BASE + e - ALL_ZEROS
  local steps = (((f * BASE + g) * BASE + h) * BASE + i) * BASE + j - ALL_ZEROS
  return math.floor(timeAndHold / 2) - TIME_BIAS, steps - VALUE_BIAS, timeAndHold % 2 == 1
end

-- Make a channel that follows the part whose start the control has last passed. The branch for
-- equality is always a small one, as the app loads a branch again wherever it is named.
local function choose(control, parts, first, last)
  if first == last then
    return parts[first].channel
  end
  local middle = math.floor((first + last + 1) / 2)
  local above = choose(control, parts, middle, last)
  local below = choose(control, parts, first, middle - 1)
  local part = parts[middle]
  return Channel.condition(control, Channel.constant(part.start), above, part.atStart, below)
end

local function keyedChannel(track)
  local count = keyCount(track)
  local parts = {}
  -- Each chunk ends with the first key of the next.
  for first = 1, count - 1, CHUNK do
    local channel = Channel.keyframe()
    for index = first, math.min(first + CHUNK, count) do
      local time, steps, holds = readKey(track, index)
      channel.addKey(time, steps / track.scale, holds and "cnsti" or "l")
    end
    local time, steps = readKey(track, first)
    local atStart = Channel.constant(steps / track.scale)
    parts[#parts + 1] = { start = time - 0.5, channel = channel, atStart = atStart }
  end
  return choose(Context.currentTiming, parts, 1, #parts)
end

-- Make the straight line through a key with this slope, as a function of the cycle's phase.
local function line(track, cycle, time, steps, slope)
  local atZero = steps - slope * (time + PHASE_LEAD)
  local low = Channel.constant(math.floor(atZero + 0.5) / track.scale)
  if slope == 0 then
    return low
  end
  local high = Channel.constant(math.floor(atZero + slope * cycle.ms + 0.5) / track.scale)
  return Channel.saw("l", cycle.period, low, high, cycle.offset)
end

local function loopingChannel(track, cycle)
  local count = keyCount(track)
  local parts = {}
  local function add(start, channel)
    parts[#parts + 1] = { start = start, channel = channel, atStart = channel }
  end
  for index = 1, count do
    local time, steps, holds = readKey(track, index)
    local nextTime, nextSteps = readKey(track, math.min(index + 1, count))
    if index == 1 and time > 0 then
      add(0, line(track, cycle, 0, steps, 0))
    end
    local slope = 0
    if not holds and nextTime - time > 1 then
      slope = (nextSteps - steps) / (nextTime - time)
    end
    add(time, line(track, cycle, time, steps, slope))
  end
  return choose(cycle.phase, parts, 1, #parts)
end

-- Make the channels that an actor's pens share.
local function prepare(actor)
  actor.activeChannel = keyedChannel(actor.active)
  actor.children = {}
  if actor.period then
    local period = Channel.constant(actor.period)
    local offset = Channel.constant(actor.offset)
    local phase = Channel.saw("l", period, Channel.constant(0), period, offset)
    actor.cycle = { ms = actor.period, period = period, offset = offset, phase = phase }
  end
end

-- The events come in no promised order, so a pen may have to wait for its parent.
local function adopt(actor, group, isParent)
  if isParent then
    actor.parent = group
  else
    actor.children[#actor.children + 1] = group
  end
  if actor.parent then
    for _, child in ipairs(actor.children) do
      child.setParent(actor.parent)
    end
    actor.children = {}
  end
end

local function register(event, actors, controllers)
  addScenecontrol(event, { "number" }, function(command)
    local controller = controllers[command.args[1]]
    if not controller then
      return -- An error would clear every effect in the chart.
    end
    local actor = actors[controller.actor]
    if not actor.activeChannel then
      prepare(actor)
    end

    local group = Scene.getNoteGroup(command.timingGroup)
    group.active = actor.activeChannel
    for name, value in pairs(controller.constants) do
      group[name] = Channel.constant(value)
    end
    for name, track in pairs(controller.tracks) do
      group[name] = actor.cycle and loopingChannel(track, actor.cycle) or keyedChannel(track)
    end
    if actor.solid then
      adopt(actor, group, controller.isParent)
    end
  end)
end
