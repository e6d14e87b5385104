import { Callable, type Data, equals, missing, Special } from './data.js';
import { Fault } from './source.js';

/** Named values: what `namespace()` and `{% import %}` give. Only `{% set ns.name %}` can change one. */
export class Namespace extends Special {
  readonly kind = 'a namespace';

  constructor(readonly values: Map<string, Data>) {
    super();
  }

  attribute(name: string): Data | undefined {
    return this.values.get(name);
  }
}

/** Jinja's `loop`. */
export class Loop extends Callable {
  index = 0;
  private lastSeen?: Data[];

  constructor(
    private readonly items: readonly Data[],
    private readonly depth: number,
    recurse?: (items: Data) => Data,
  ) {
    super('loop', ([children = null]) => {
      if (!recurse) throw new Fault('loop() needs a loop that is marked "recursive"');
      return recurse(children);
    });
  }

  override attribute(name: string): Data | undefined {
    const { index, items } = this;
    switch (name) {
      case 'index':
        return index + 1;
      case 'index0':
        return index;
      case 'first':
        return index === 0;
      case 'last':
        return index === items.length - 1;
      case 'length':
        return items.length;
      case 'revindex':
        return items.length - index;
      case 'revindex0':
        return items.length - index - 1;
      case 'depth':
        return this.depth + 1;
      case 'depth0':
        return this.depth;
      case 'previtem':
        return index > 0 ? items[index - 1] : missing('there is no previous item');
      case 'nextitem':
        return index < items.length - 1 ? items[index + 1] : missing('there is no next item');
      case 'cycle':
        return new Callable(name, (values) => values[index % values.length] ?? null);
      case 'changed':
        return new Callable(name, (values) => this.changed(values));
      default:
        return undefined;
    }
  }

  private changed(values: Data[]): boolean {
    const isSame = this.lastSeen !== undefined && equals(this.lastSeen, values);
    this.lastSeen = values;
    return !isSame;
  }
}

/** What `@index`, `@key`, `@first` and `@last` read inside Handlebars' `#each`. */
export class EachLoop extends Special {
  readonly kind = 'a loop';
  index = 0;
  key: Data = null;

  constructor(private readonly length: number) {
    super();
  }

  attribute(name: string): Data {
    if (name === 'first' || name === 'last') return this.index === (name === 'first' ? 0 : this.length - 1);
    return name === 'key' ? this.key : this.index;
  }
}
