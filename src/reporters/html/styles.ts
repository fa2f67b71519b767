const LIGHT = `--page:#f5f6f8;--card:#fff;--soft:#f2f4f7;--line:#d9dee5;--text:#1b2129;--muted:#57616e;--accent:#1f5fd0;
--accent-soft:#e3edfd;--good:#14733a;--good-soft:#e7f7ec;--good-mid:#b5e6c4;--bad:#bb2029;--bad-soft:#fdeeee;
--bad-mid:#f8bdbd;--warn:#835600;--warn-soft:#fdf4d9`;
const DARK = `--page:#0e1116;--card:#161b22;--soft:#1e242d;--line:#333b46;--text:#e4e9ef;--muted:#9da8b5;--accent:#77aeff;
--accent-soft:#192b47;--good:#62d385;--good-soft:#13281c;--good-mid:#1d5232;--bad:#ff8d88;--bad-soft:#311a1d;
--bad-mid:#732a2e;--warn:#e8bc57;--warn-soft:#2e2611`;

const BASE = `
:root{color-scheme:light dark;--mono:12.5px/1.55 ui-monospace,SFMono-Regular,Menlo,Consolas,"DejaVu Sans Mono",monospace;${LIGHT}}
@media screen and (prefers-color-scheme:dark){:root{${DARK}}}
*{box-sizing:border-box}
body{margin:0;background:var(--page);color:var(--text);overflow-wrap:anywhere;
font:14.5px/1.5 system-ui,-apple-system,"Segoe UI",Roboto,"Liberation Sans",sans-serif}
main,.top,footer{max-width:1180px;margin:auto;padding:0 20px}
.top{display:flex;gap:24px;padding-block:14px}
.top nav{display:flex;gap:18px}
footer{padding-block:10px 28px;color:var(--muted);font-size:12.5px}
h1{font-size:21px;line-height:1.35;margin:4px 0 8px}
h2,h3,h4{font-size:15.5px;margin:0 0 10px}
.card>:is(h3,h4):not(:first-child){font-size:14px;margin:16px 0 6px}
p{margin:6px 0}
a{color:var(--accent);text-underline-offset:2px}
pre{margin:0;font:var(--mono);white-space:pre-wrap;tab-size:4;unicode-bidi:plaintext}
code{font:var(--mono)}
summary{cursor:pointer}
[id]{scroll-margin-top:130px}
:focus-visible{outline:2px solid var(--accent);outline-offset:-2px}
a:focus-visible,input:focus-visible,button:focus-visible{outline-offset:2px}
.target{outline:0}
summary:has(+.target:target){outline:2px solid var(--accent);outline-offset:-2px}
.defs{position:absolute;width:0;height:0}
.muted,.note,.legend,figcaption,caption{color:var(--muted)}
.note{border-left:3px solid var(--line);padding-left:10px;margin:10px 0}
.card,.verdict,.scenario{background:var(--card);border:1px solid var(--line);border-radius:8px;margin:12px 0}
.card,.verdict{padding:14px 18px}
.card>details{margin-top:8px}
.card>details>summary{color:var(--muted);font-size:13px}
.pass,.passed{--tone:var(--good);--tint:var(--good-soft)}
.fail,.failed,.error{--tone:var(--bad);--tint:var(--bad-soft)}
.inconclusive{--tone:var(--warn);--tint:var(--warn-soft)}
.unknown{--tone:var(--muted);--tint:var(--soft)}
.verdict{margin-top:0;border-left:5px solid var(--tone,var(--line))}
.verdict h1{margin:0}
.verdict p{margin:4px 0 0}
.badge{display:inline-block;padding:1px 8px;border-radius:5px;color:var(--tone);background:var(--tint);
font-size:12px;font-weight:600;white-space:nowrap}
:is(h1,.scenario>summary)>.badge{text-transform:uppercase;letter-spacing:.04em}
h1>.badge{font-size:14px;padding:3px 10px;margin-right:4px;vertical-align:3px;color:var(--card);background:var(--tone)}
.index{display:flex;flex-wrap:wrap;gap:5px;margin-top:10px}
.index a{text-decoration:none;white-space:normal}
.lines{white-space:pre-line}
.badge.code{font:var(--mono);font-weight:600}
.scenario>summary{padding:11px 18px;overflow:hidden}
.scenario>summary h2{display:inline;margin:0 10px}
.scenario[open]>summary>.muted{display:none}
.scenario>.card{border-width:1px 0 0;border-radius:0;margin:0;background:none}
.findings{list-style:none;margin:0;padding:0;display:grid;grid-template-columns:auto 1fr;gap:8px 12px;place-items:baseline start}
.findings li{display:contents}
.findings a{white-space:nowrap}
.command{background:var(--soft);padding:8px 12px;border-radius:6px}
.scroll{overflow-x:auto}
table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}
th,td{padding:6px 10px;border-bottom:1px solid var(--line);text-align:right;white-space:nowrap;font-weight:400}
tbody tr:last-child>*{border:0}
th:first-child{text-align:left;padding-left:0;white-space:normal;min-width:9em}
thead th{color:var(--muted);font-size:12.5px;font-weight:600}
.split{width:auto;margin:4px 0;font-size:13px}
.split caption{text-align:left}
.split :is(th,td){border:0;padding-block:1px}
.split svg{width:min(220px,18vw)}
.rise{fill:var(--bad)}
.saving{fill:var(--good)}`;

const STEPS = `
.steps{border:1px solid var(--line);border-radius:6px;margin:10px 0;overflow:clip}
.steps details:not(.step)>summary{padding:4px 12px;background:var(--soft);color:var(--muted);font-size:13px}
.steps>details:not(.step)>summary,.step,div.line{border-top:1px solid var(--line)}
.line{display:grid;grid-template-columns:1fr 1fr;position:relative;font:var(--mono);color:var(--muted)}
.line>span{padding:4px 10px;white-space:nowrap;overflow:hidden;text-overflow:ellipsis}
.line>span+span{border-left:1px solid var(--line)}
.line b{color:var(--text);font-weight:600}
.line i{display:inline-block;min-width:3ch;margin-right:1ch;font-style:normal}
.line .badge{padding-block:0}
.line em{position:absolute;right:8px;top:5px;font:600 11.5px/1.5 system-ui,sans-serif;color:var(--tone)}
.line:has(em)>span+span{padding-right:68px}
summary.line::-webkit-details-marker{display:none}
summary.line:hover b{text-decoration:underline}
summary.line i::before{content:"▸ "/""}
[open]>summary.line i::before{content:"▾ "/""}
.line:focus-visible,.line:target{outline:2px solid var(--accent);outline-offset:-2px}
div.head{border:0;position:sticky;top:0;z-index:1;background:var(--soft);font:inherit;font-size:13px}
.single .line{grid-template-columns:1fr}
.modified{--tone:var(--warn);background:var(--warn-soft)}
.matched_commutative{--tone:var(--accent);background:var(--accent-soft)}
.removed{--tone:var(--bad);background:linear-gradient(90deg,var(--bad-soft) 50%,transparent 0)}
.added{--tone:var(--good);background:linear-gradient(90deg,transparent 50%,var(--good-soft) 0)}
.flag{margin:0;padding:2px 12px;background:var(--accent);color:var(--card);font-size:12px;font-weight:600}
.next{display:block;width:fit-content;margin:4px 12px 6px auto;font-size:12.5px}
.steps .step>details>summary{background:none}
.values>div{padding:2px 12px 10px;min-width:0;font-size:12.5px}
.values pre{background:var(--soft);padding:5px 8px;border-radius:4px;margin:2px 0 6px}
.pair,.diff{display:grid;grid-template-columns:minmax(0,1fr) minmax(0,1fr)}
.diff{margin:8px 0}
.diff>b,.gap{grid-column:1/-1;font-size:12.5px;margin:0;padding:2px 0}
.step :is(.diff>b,.gap){padding-left:12px}
.gap{color:var(--muted)}
.diff pre{padding:2px 10px 2px 28px;position:relative;background:var(--soft);min-height:1.8em}
.diff .old{background:var(--bad-soft)}
.diff .new{background:var(--good-soft)}
.old::before,.new::before{position:absolute;left:12px}
.old::before{content:"-";color:var(--bad)}
.new::before{content:"+";color:var(--good)}
del,ins{text-decoration:none;border-radius:2px;font-weight:600}
del{background:var(--bad-mid)}
ins{background:var(--good-mid)}`;

const DRAWINGS = `
.legend{display:flex;flex-wrap:wrap;gap:2px 16px;font-size:13px}
.legend svg{vertical-align:-2px;margin-right:6px}
.callout{background:var(--soft);border-left:3px solid var(--text);padding:7px 12px;margin:8px 0}
.flame{display:block;width:calc(100% - 4px);min-width:640px;margin:0 2px;overflow:visible}
.flame text{font:var(--mono);font-size:12px;fill:var(--text)}
.flame .count{font-size:11px}
.share.passed{fill:var(--good-mid)}
.share.failed{fill:url(#hatch)}
.share.unknown{fill:var(--line)}
#hatch rect{fill:var(--bad-soft)}
#hatch path{stroke:var(--bad-mid);stroke-width:2.5}
.edge{fill:none;stroke:var(--card);stroke-width:3}
.parting{fill:none;stroke:var(--text);stroke-width:2.5}
.doubtful{stroke-dasharray:5 4;stroke-width:1.5}
.plots{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,400px),1fr));gap:14px 24px;margin-top:10px}
figure{margin:0;min-width:0}
figcaption{font-size:13px;margin-bottom:8px}
figcaption b{color:var(--text);margin-right:4px}
.plot{display:block;width:calc(100% - 92px);margin-left:68px}
.plot,.plot svg,.mark,.spark{overflow:visible}
.plot text{font-size:11.5px;fill:var(--muted);text-anchor:middle}
.plot .end{text-anchor:end}
.plot .start{text-anchor:start}
.plot line{stroke:var(--line)}
.plot .usual{stroke:var(--accent);stroke-dasharray:4 3}
.band{fill:var(--accent-soft)}
.mark circle{fill:var(--tone);fill-opacity:.8}
.mark .unknown{fill-opacity:0;stroke:var(--tone);stroke-width:1.5}
.mark path{stroke:var(--tone);stroke-width:2;stroke-linecap:round}
.trend{margin-top:14px}
.curve{fill:none;stroke:var(--accent);stroke-width:2;stroke-linejoin:round;stroke-linecap:round;vector-effect:non-scaling-stroke}
.plot .range{stroke:var(--accent);stroke-width:6;stroke-opacity:.22}
.point{fill:var(--accent)}
.spark{width:110px;height:24px;margin-left:12px;vertical-align:middle;background:var(--soft);box-shadow:0 0 0 2px var(--soft);border-radius:2px}
.spark .curve{stroke-width:1.5}
button{font:inherit;font-weight:600;padding:5px 14px;border:0;border-radius:6px;background:var(--accent);color:var(--card);cursor:pointer}
input{accent-color:var(--accent);margin:0;width:16px;height:16px;vertical-align:middle}
.submit{text-align:right;margin:10px 0 0}
.list{font-size:13.5px}
.list :is(th,td){padding-inline:8px}
.list th:first-child{padding-left:0}
.list a:not(:hover){text-decoration:none}
.wrapping{display:inline-block;min-width:6.5em;white-space:normal;vertical-align:middle}
.single>:first-child{border:0}
.actions{display:flex;flex-wrap:wrap;gap:8px 16px;align-items:center;margin:8px 0}`;

const NARROW = `
@media (max-width:640px){
main,.top,footer{padding-inline:8px}
.card,.verdict,.scenario>summary{padding-inline:10px}
h1{font-size:18px}
.findings,.pair,.diff{grid-template-columns:minmax(0,1fr)}
.findings{gap:4px}
.list :is(th,td){padding-inline:4px}
.list th:first-child{min-width:7.5em}
.wrapping{white-space:nowrap}
.spark,.twin,.blank,.pair>div:empty{display:none}
.line>span{padding-inline:6px}
.line:has(em)>span+span{padding-right:6px}
.line em{position:static;grid-column:1/-1;padding:0 6px 2px}
.added em{grid-column:2}
.diff pre{padding-left:12px}
.pair>div::before,.diff>:is(.old,.new,.muted)::before{position:static;display:block;font:600 11px/1.6 system-ui,sans-serif}
.pair>:first-child::before,.old::before,.diff>b+.muted::before{content:"Baseline"}
.pair>:last-child::before,.new::before,.old+.muted::before{content:"Candidate"}
}`;

export const STYLES = [BASE, STEPS, DRAWINGS, NARROW].join("").replaceAll("\n", "");
