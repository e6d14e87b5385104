export const STYLE = `
:root { color-scheme: light dark; --page: #fff; --ink: #1f2328; --quiet: #636c76; --line: #d8dee4; --panel: #f6f8fa;
  --ok: #b7e4c0; --changed: #f7d67b; --failed: #f59b96; --allowed: #dcc6f5; --added: #116329; --removed: #b3202c; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0d1117; --ink: #e6edf3; --quiet: #9198a1; --line: #30363d; --panel: #161b22;
    --ok: #1c4a2b; --changed: #7a5c0a; --failed: #97292b; --allowed: #4d3580; --added: #56d364; --removed: #ff7b72; }
}
body { font: 14px/1.5 system-ui, sans-serif; background: var(--page); color: var(--ink); max-width: 1200px; margin: 2em auto; padding: 0 1.5em; }
h1 { font-size: 1.6em; margin-bottom: 0; }
h2 { font-size: 1.15em; margin-top: 2em; border-bottom: 1px solid var(--line); }
a { color: inherit; text-decoration-color: var(--line); }
pre, code { font: 12.5px/1.45 ui-monospace, monospace; background: var(--panel); border-radius: 4px; overflow-wrap: anywhere; }
pre { padding: .7em 1em; margin: .4em 0; white-space: pre-wrap; }
code, .tag { padding: .1em .5em; border-radius: 4px; }
table { border-collapse: collapse; }
th, td { padding: .15em .8em; font-weight: normal; vertical-align: top; text-align: right; }
th[scope=row], th.play { text-align: left; }
th.play { font-weight: bold; padding-top: 1em; }
td { border: 2px solid var(--page); font-variant-numeric: tabular-nums; }
summary { cursor: pointer; }
details p { margin: .4em 0; }
.quiet, .skipped { color: var(--quiet); }
.added { color: var(--added); }
.removed { color: var(--removed); }
.ok { background: var(--ok); }
.changed { background: var(--changed); }
.skipped { background: var(--panel); }
.failed, .unreachable { background: var(--failed); }
.ignored, .rescued { background: var(--allowed); }
.wide { overflow-x: auto; }
#matrix th[scope=row] { min-width: 34em; position: sticky; left: 0; background: var(--page); }
#matrix td { text-align: center; padding: .15em .4em; min-width: 1em; }
#matrix .host { vertical-align: bottom; padding: .4em 0; text-align: center; }
.host span { writing-mode: vertical-rl; rotate: 180deg; white-space: nowrap; }
.timeline { display: grid; grid-template-columns: max-content 1fr; gap: 3px 1em; max-height: 32em; overflow-y: auto; line-height: 16px; padding: 2px; }
.axis { display: flex; justify-content: space-between; }
.lanes { position: relative; background: var(--panel); }
.lanes a { position: absolute; height: 15px; min-width: 2px; box-shadow: inset -1px 0 var(--page); }
.lanes .critical { box-shadow: inset 0 0 0 1px var(--ink); }
`;

export const SCRIPT = `
const search = document.getElementById('search');
const eventful = document.getElementById('eventful');
function filter() {
  const wanted = search.value.toLowerCase();
  for (const row of document.querySelectorAll('.step')) {
    const named = row.querySelector('summary').textContent.toLowerCase().includes(wanted);
    row.hidden = !named || (eventful.checked && !row.classList.contains('eventful'));
  }
}
function reveal() {
  const step = document.getElementById(location.hash.slice(1));
  if (!(step instanceof HTMLDetailsElement)) return;
  step.open = true;
  step.closest('tr').hidden = false;
  step.scrollIntoView({ block: 'center' });
}
search.addEventListener('input', filter);
eventful.addEventListener('change', filter);
addEventListener('hashchange', reveal);
reveal();
`;
