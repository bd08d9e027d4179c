// Every rule is scoped to .stants-report, so that it does not affect a page that embeds a report.
import { PRIMARY_COLOR, WARNING_COLOR } from "../plots/index.js";

const RULES = `
& { max-width: 1040px; margin: 0 auto; padding: 16px 16px 64px; font: 15px/1.5 system-ui, sans-serif; color: CanvasText;
  --muted: color-mix(in srgb, CanvasText 65%, Canvas); --line: color-mix(in srgb, CanvasText 14%, Canvas);
  --surface: color-mix(in srgb, CanvasText 4%, Canvas); --link: color-mix(in srgb, ${PRIMARY_COLOR} 80%, CanvasText);
  --warning: color-mix(in srgb, ${WARNING_COLOR} 82%, CanvasText); --accent: #2fa37a; }
& h1 { margin: 8px 0 0; font-size: 28px; overflow-wrap: anywhere; }
& h2 { margin: 0 0 6px; font-size: 20px; }
& h3 { margin: 0; font-size: 15px; overflow-wrap: anywhere; }
& small { margin-left: 12px; font-size: 12px; font-weight: normal; color: var(--muted); }
& section { margin-top: 36px; scroll-margin-top: 52px; }
& nav { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: 0 22px; padding: 9px 0; background: Canvas;
  border-bottom: 1px solid var(--line); }
& .finding + .note { margin-top: 10px; }
& .note { margin: 0 0 10px; font-size: 14px; color: var(--muted); }
& pre { margin: 0; padding: 14px; overflow-x: auto; font-size: 13px; background: var(--surface); border-radius: 6px; }
& :is(button, input, select) { max-width: 240px; padding: 4px 10px; font: inherit; font-size: 14px; color: inherit; background: Canvas;
  border: 1px solid var(--line); border-radius: 6px; }
& button:enabled { cursor: pointer; }
& button:disabled { opacity: 0.4; }
& :is(.link, th button) { max-width: none; padding: 0; background: none; border: 0; }
& .link { color: var(--link); }
& .link:hover { text-decoration: underline; }

& .flagged { --accent: var(--warning); }
& .tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px; margin: 10px 0 14px; }
& .tile { padding: 10px 14px; background: var(--surface); border-radius: 6px; }
& .tile .value { font-size: 26px; font-weight: 600; line-height: 1.25; }
& .tile.flagged .value { color: var(--warning); }
& .tile :is(.label, .detail) { overflow: hidden; font-size: 13px; color: var(--muted); text-overflow: ellipsis; }
& .finding { display: grid; grid-template-columns: 130px 1fr; gap: 0 12px; margin: 8px 0; padding: 4px 0 4px 14px;
  border-left: 3px solid var(--accent); }
& .finding p { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }

& :is(.toolbar, .pager, .keys) { display: flex; flex-wrap: wrap; gap: 6px 10px; align-items: center; font-size: 13px; }
& .toolbar { margin-bottom: 8px; }
& .pager { margin-left: auto; color: var(--muted); }
& .pager button { color: CanvasText; }
& .key { margin-left: 6px; }
& .key i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; border-radius: 2px; }

& .scroll { overflow-x: auto; }
& table { width: 100%; font-size: 14px; font-variant-numeric: tabular-nums; border-collapse: collapse; }
& :is(td, th) { padding: 3px 10px; text-align: right; white-space: nowrap; border-bottom: 1px solid var(--line); }
& :is(td, th):first-child { max-width: 220px; padding-left: 0; overflow: hidden; text-align: left; text-overflow: ellipsis; }
& th[aria-sort="ascending"]::after { content: " ↑"; }
& th[aria-sort="descending"]::after { content: " ↓"; }
& tbody tr:hover, & .revealed { background: var(--surface); }
& td.flagged { font-weight: 600; color: var(--warning); }
& .interval { position: relative; width: 180px; height: 14px; margin-left: auto; }
& .interval div { position: absolute; }
& .interval .zero { top: -7px; bottom: -7px; border-left: 1px solid var(--line); }
& .interval .span { top: 6px; height: 2px; background: ${PRIMARY_COLOR}; opacity: 0.6; }
& .interval .center { top: 3px; width: 8px; height: 8px; margin-left: -4px; background: ${PRIMARY_COLOR}; border-radius: 50%; }

& .quantity { padding: 8px 0; break-inside: avoid; }
& .quantities .quantity { border-top: 1px solid var(--line); }
& .panels { display: grid; grid-template-columns: 52fr 27fr 23fr; gap: 4px 10px; }
& .halves { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 16px 32px; align-items: start; }
& .pairs { display: grid; gap: 4px; justify-content: start; font-size: 14px; text-align: center; break-inside: avoid; }
& .pairs :is(.side, .foot) { font-weight: 600; }
& .pairs small { margin-inline: 8px 0; }
& .pairs .side { writing-mode: vertical-rl; rotate: 180deg; max-height: 200px; overflow-wrap: anywhere; }
& .pairs .foot { padding-left: 38px; overflow-wrap: anywhere; }
@media (max-width: 720px) {
  & :is(.finding, .halves) { grid-template-columns: minmax(0, 1fr); }
  & .panels { grid-template-columns: 27fr 23fr; }
  & .panels > :first-child { grid-column: span 2; }
}
@media print { & :is(nav, input, select, .pager button) { display: none; } }
`;

export const STYLE = RULES.replaceAll("&", ".stants-report");
