// The last run, with a row for each step or, if there are many, for each that ran at the same time.

const mostTimelineRows = 30;
const entryOfSpan = span => entriesOfStep[span.step]?.[0];

function tickFor(seconds) {
  const round = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600];
  return round.find(tick => seconds / tick <= 6) ?? 3600 * Math.ceil(seconds / 6 / 3600);
}

// lanesOf packs spans side by side, and merges neighbours that are too short to tell apart.
function lanesOf(spans, shortest) {
  const lanes = [];
  for (const span of spans) {
    let lane = lanes.find(bars => bars.at(-1).start + bars.at(-1).seconds <= span.start + 1e-6);
    if (!lane) lanes.push(lane = []);
    const last = lane.at(-1), joined = last && span.start + span.seconds - last.start;
    if (last && !last.failed && !span.failed && joined < 2 * shortest) {
      lane[lane.length - 1] = { start: last.start, seconds: joined, count: (last.count ?? 1) + 1 };
    } else {
      lane.push(span);
    }
  }
  return lanes;
}

function timelineCard(run) {
  const spans = [...run.spans].sort((a, b) => a.start - b.start);
  const total = spans.reduce((end, span) => Math.max(end, span.start + span.seconds), 0.001), tick = tickFor(total);
  const bar = span => el("a", {
    class: `span ${span.failed ? "failed" : span.count ? "merged" : ""}`, href: entryOfSpan(span)?.address, tabindex: -1,
    title: `${span.count ? counted(span.count, "short step") : span.name}: ${duration(span.seconds)}`,
    style: { left: percent(span.start / total), width: percent(span.seconds / total) },
  });
  const track = bars => el("div", { class: "track" }, bars.map(bar));
  const stepRow = span => [
    el("a", { class: "clip", href: entryOfSpan(span)?.address, title: span.name }, span.name), track([span]),
    el("small", {}, span.failed && "failed, ", duration(span.seconds)),
  ];
  const ticks = Array.from({ length: Math.ceil(0.93 * total / tick) }, (_, i) =>
    el("span", { style: { left: percent(i * tick / total) } }, i ? duration(i * tick) : "0"));
  const axis = [el("span"), el("div", { class: "track axis" }, ticks), el("span")];
  const chart = rows => el("div", { class: "timeline", style: { "--tick": percent(tick / total) } }, axis, rows);

  const summary = `${moment(run.start)} · ${counted(spans.length, "step")} in ${duration(run.seconds)}`;
  if (spans.length <= mostTimelineRows) return card("Last run", summary, chart(spans.map(stepRow)));
  const lanes = lanesOf(spans, total / 200), hidden = lanes.length - mostTimelineRows;
  const slowest = [...spans].sort((a, b) => b.seconds - a.seconds).slice(0, 10);
  return [
    card("Last run", summary,
      chart(lanes.slice(0, mostTimelineRows).map((lane, i) => [soft(`job ${i + 1}`), track(lane), el("span")])),
      hidden > 0 && note(`${counted(hidden, "more job")} ran beside these.`)),
    card("Slowest steps", "", chart(slowest.map(stepRow))),
  ];
}
