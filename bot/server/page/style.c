/* The status page's style sheet. A tone's class sets --tone and --tint, which badges and arrows then use. */
#include "bot/server/page/parts.h"

static void add_colours(MbHtml *html)
{
    mb_html_add(html, ":root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--line:#d5dae1;--text:#1b2129;"
                      "--soft:#535d6a;--link:#0b57c2}"
                      ".bad{--tone:#b01c26;--tint:#fde9e9}.warn{--tone:#7d4e00;--tint:#fdf1cf}"
                      ".busy{--tone:#0b57c2;--tint:#e2eeff}.good{--tone:#166534;--tint:#dff5e4}"
                      ".idle{--tone:#535d6a;--tint:#eaedf1}"
                      "@media(prefers-color-scheme:dark){"
                      ":root{--page:#0f1318;--card:#181d25;--line:#343c48;--text:#e4e9ef;--soft:#a0abb9;--link:#7cb7ff}"
                      ".bad{--tone:#ff9a94;--tint:#411c1f}.warn{--tone:#eec35e;--tint:#382c10}"
                      ".busy{--tone:#8cc0ff;--tint:#172d4b}.good{--tone:#74d68f;--tint:#15311f}"
                      ".idle{--tone:#aab4c1;--tint:#29303b}}");
}

static void add_layout(MbHtml *html)
{
    mb_html_add(
        html,
        "*{box-sizing:border-box}"
        "body{margin:0 auto;max-width:68rem;padding:1.25rem 1rem 2rem;background:var(--page);color:var(--text);"
        "font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}"
        "h1,h3,p,ul,figure{margin:0}h1{font-size:1.35rem}h2{font-size:1.05rem;margin:1.75rem 0 .6rem}h3{font-size:1rem}"
        "a{color:var(--link)}h1 a,h3 a{color:inherit;text-decoration:none}h3 a:hover{text-decoration:underline}"
        "code,svg{font-family:ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace}code{font-size:.87em}"
        "time{white-space:nowrap}ul{padding:0;list-style:none}"
        ".soft{color:var(--soft);font-size:.87rem}"
        ".row{display:flex;flex-wrap:wrap;align-items:baseline;gap:.25rem .6rem}.end{margin-left:auto}"
        ".badge{padding:.1rem .55rem;border-radius:1rem;background:var(--tint);color:var(--tone);font-size:.8rem;"
        "font-weight:600;white-space:nowrap}"
        ".card{margin-bottom:.75rem;padding:.85rem 1rem;background:var(--card);border:1px solid var(--line);"
        "border-radius:8px}"
        ".card li+li{margin-top:.65rem;padding-top:.65rem;border-top:1px solid var(--line)}"
        ".notice{margin:.6rem 0 .2rem;padding:.5rem .75rem;border-left:3px solid var(--tone);background:var(--tint)}"
        ".command{display:inline-block;padding:.15rem .4rem;border-radius:4px;background:var(--page);user-select:all}"
        ".states{margin:1rem 0 0;gap:.5rem}"
        ".states a{padding:.4rem .65rem;background:var(--card);border:1px solid var(--line);border-radius:8px;"
        "color:inherit;text-decoration:none}"
        ".states a:hover,.states a[aria-current]{border-color:var(--link);box-shadow:0 0 0 1px var(--link)}"
        "form.row{margin-bottom:.75rem}"
        "input,button{padding:.3rem .65rem;background:var(--card);color:inherit;border:1px solid var(--soft);"
        "border-radius:6px;font:inherit}input{flex:0 1 18rem;width:8rem}::placeholder{color:var(--soft)}"
        ".chain{display:grid;grid-template-columns:fit-content(50%%) 1fr;gap:.75rem 1.5rem;margin-top:.75rem}"
        "figure{min-width:19rem;overflow-x:auto}"
        "footer{margin-top:1.75rem}"
        "@media(max-width:44rem){.chain{grid-template-columns:minmax(0,1fr)}figure{min-width:0}.end{margin-left:0}"
        "input{flex:1}}");
}

void mb_page_add_style(MbHtml *html)
{
    mb_html_add(html, "<style>");
    add_colours(html);
    add_layout(html);
    mb_html_add(html, "svg{display:block;max-width:100%%;height:auto;font-size:12px}text{fill:currentColor}"
                      "rect{fill:var(--page);stroke:var(--soft)}"
                      ".frozen rect,.closed rect{stroke-dasharray:4 3}.closed rect{fill:var(--card)}"
                      ".closed text,text.state{color:var(--soft)}"
                      ".hop{color:var(--tone)}.hop path{fill:none;stroke:currentColor;stroke-width:2}"
                      ".hop .head{fill:currentColor;stroke:none}.hop text{font-weight:600}"
                      ".hop:not(.good) path{stroke-dasharray:4 2}"
                      "</style>");
}
