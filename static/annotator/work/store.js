// What the browser keeps: drafts, unsent answers and preferences. In a crowd's frame localStorage
// may be refused, and on any page it may be full; values then last as long as the page.

const FORMAT = "sevenw1";
const memory = new Map();

function stored(action) {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}

export class Store {
  constructor(scope) {
    this.prefix = `${FORMAT}:${scope}:`;
  }

  /** One person's drafts or unsent answers. Only the tail of their token goes into the keys. */
  static of(token, kind) {
    return new Store(`${token.slice(-12)}:${kind}`);
  }

  get(name) {
    const key = this.prefix + name;
    return memory.get(key) ?? stored((storage) => JSON.parse(storage.getItem(key))) ?? undefined;
  }

  set(name, value) {
    const key = this.prefix + name;
    memory.set(key, value);
    stored((storage) => {
      storage.setItem(key, JSON.stringify(value));
      memory.delete(key);
    });
  }

  delete(name) {
    memory.delete(this.prefix + name);
    stored((storage) => storage.removeItem(this.prefix + name));
  }

  values() {
    const keys = new Set([...memory.keys(), ...(stored(Object.keys) ?? [])]);
    const names = [...keys].filter((key) => key.startsWith(this.prefix));
    return names.map((key) => this.get(key.slice(this.prefix.length))).filter(Boolean);
  }
}
