// A small project with a day's history.

import { Project } from "./project.ts";

const CART = `import { type Item, priceOf } from "./catalog.ts";

/** What a customer has picked so far. */
export class Cart {
  #items: Item[] = [];

  add(item: Item, quantity = 1): void {
    for (let i = 0; i < quantity; i++) this.#items.push(item);
  }

  remove(id: string): void {
    this.#items = this.#items.filter((item) => item.id !== id);
  }

  get size(): number {
    return this.#items.length;
  }

  get isEmpty(): boolean {
    return this.size === 0;
  }

  total(): number {
    const sum = this.#items.reduce((sum, item) => sum + priceOf(item), 0);
    return sum * 1.19;
  }
}
`;
const logo = (colour: string) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><circle cx="45" cy="45" r="40" fill="${colour}"/></svg>`;

/** t1 changes the cart and commits. Then come a mark and an edit of the user's. t2 changes five files. */
export function shop(): Project {
  const project = new Project(
    `mkdir src data assets; echo data/ >.gitignore; printf %s '${CART}' >src/cart.ts; echo '${logo("teal")}' >assets/logo.svg
     seq -f 'export const item%g = {};' 20 >src/items.ts; echo '1,socks' >data/orders.csv; echo '# Shop' >README.md
     git add -A; git commit -qm start`,
    { name: "shop" },
  );
  project.reply("Round the total to whole cents", [
    "sed -i 's|sum \\* 1.19|Math.round(sum * 1.19)|' src/cart.ts",
    "git commit -qam 'Round the total'",
  ]);
  project.takeback("mark", "tests-pass");
  project.bash("echo 'Run npm start.' >>README.md");
  project.reply("Make the tax rate depend on the country, and tidy up", [
    `echo 'export const taxRate = (country: string) => (country === "DE" ? 0.19 : 0.2);' >src/tax.ts`,
    `sed -i -e '1a import { taxRate } from "./tax.ts";' -e 's/total()/total(country: string)/; s/1.19/(1 + taxRate(country))/' src/cart.ts`,
    "mv src/items.ts src/catalog.ts; sed -i s/teal/orange/ assets/logo.svg",
    "rm -r data",
  ]);
  return project;
}
