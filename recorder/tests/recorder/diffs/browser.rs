//! The page in Chromium.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, reply};

const NAME: &str = "\"'><img src=x onerror=alert(1)>&amp;.txt";
const CONTENT: &str = "</td></table><script>document.title='run'</script><!-- &lt; <style>";

/// Reports what the browser made of the page, and whether the page may load or run anything.
const PROBE: &str = r#"<meta charset="utf-8"><iframe src="page.html" width="1000"></iframe><pre></pre><script>
onload = async () => {
  const page = frames[0].document, all = (query) => [...page.querySelectorAll(query)];
  const [old, now] = [all('.removed')[0], all('.added')[0]].map((it) => it.getBoundingClientRect());
  const report = {
    title: page.title,
    prompt: all('p')[0].textContent,
    names: all('bdi').map((it) => it.textContent),
    added: all('.added').map((it) => it.textContent),
    active: all('script, img, link, iframe, body style').length,
    side_by_side: old.top == now.top && old.right <= now.left,
    background: getComputedStyle(page.body).backgroundColor,
  };
  const add = (tag, fields) => page.body.appendChild(Object.assign(page.createElement(tag), fields));
  add('script', {text: 'document.title = "run"'});
  report.runs = page.title == 'run';
  report.loads = await new Promise((done) => add('img', {onload: () => done(true), onerror: () => done(false), src: 'dot.svg'}));
  document.querySelector('pre').textContent = [...new TextEncoder().encode(JSON.stringify(report))].join(' ');
};
</script>"#;

#[test]
#[ignore = "needs chromium"]
fn hostile_names_and_contents_stay_text_in_light_and_dark() {
    let sandbox = Sandbox::new("");
    fs::write(sandbox.project.join(NAME), "harmless\n").unwrap();
    let agent = sandbox.agent("one");
    agent.prompt("</p><img src=x>");
    agent.write(NAME, format!("{CONTENT}\n"));
    sandbox.ok(&["diff", "--html", "../page.html"]);
    let probe = sandbox.home.join("probe.html");
    fs::write(&probe, PROBE).unwrap();
    fs::write(sandbox.home.join("dot.svg"), "<svg xmlns='http://www.w3.org/2000/svg'/>").unwrap();
    for (scheme, background) in [(1, "rgb(255, 255, 255)"), (0, "rgb(18, 21, 25)")] {
        let mut browser = sandbox.command("chromium");
        // Its sandbox cannot start as root or in a container.
        browser.args(["--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]);
        browser.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
        browser.args(["--allow-file-access-from-files", "--virtual-time-budget=5000"]);
        browser.arg(format!("--blink-settings=preferredColorScheme={scheme}")).arg(&probe);
        let answer = reply(&mut browser, b"");
        let bytes = answer.stdout.split("pre>").nth(1).unwrap_or_default().split([' ', '<']);
        let bytes: Vec<u8> = bytes.filter_map(|it| it.parse().ok()).collect();
        let report: Value = serde_json::from_slice(&bytes).unwrap_or_else(|_| panic!("{answer:?}"));
        let expected = json!({
            "title": "1 file changed +1 −1", "prompt": "t1: </p><img src=x>", "names": [NAME, NAME],
            "added": [CONTENT], "active": 0, "side_by_side": true, "background": background,
            "runs": false, "loads": false,
        });
        assert_eq!(report, expected);
    }
}
