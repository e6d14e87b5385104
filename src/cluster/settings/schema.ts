import { type Dict, isDict, type Value } from '../../document/value.js';
import { otherNamesOf } from '../foreign/translate.js';
import type { Entries } from './setting.js';

const TEMPLATE = { $ref: '#/definitions/template' };
const GROUP = { $ref: '#/definitions/group' };
const VARIABLES = { $ref: '#/definitions/variables' };

/** Any value, at any depth, may be a template. */
function orTemplate(schema: Value): Value {
  if (!isDict(schema)) return schema;
  const { items, properties, additionalProperties, anyOf } = schema;
  const inner: Dict = {
    ...schema,
    ...(items && { items: orTemplate(items) }),
    ...(isDict(properties) && { properties: mapValues(properties, orTemplate) }),
    ...(additionalProperties && { additionalProperties: orTemplate(additionalProperties) }),
  };
  return { anyOf: [...(Array.isArray(anyOf) ? anyOf.map(orTemplate) : [inner]), ...(anyOf ? [] : [TEMPLATE])] };
}

function mapValues(mapping: Dict, change: (value: Value) => Value): Dict {
  return Object.fromEntries(Object.entries(mapping).map(([name, value]) => [name, change(value)]));
}

/** A JSON Schema for a YAML inventory and for files of variables. Variables that are not settings may be anything. */
export function inventorySchema(settings: Entries): Dict {
  const properties = Object.entries(settings).flatMap(([name, { shape, description }]) => {
    const schema = { description, anyOf: [orTemplate(shape.schema), { enum: [null, ''] }] };
    // Short names such as "ip" and "node" are too often the user's own.
    const others = otherNamesOf(name).filter((alias) => alias.includes('_'));
    return [[name, schema], ...others.map((alias) => [alias, { ...schema, description: `Read as ${name}.` }])];
  });
  const ifMapping = (schema: Dict): Dict => ({ anyOf: [{ not: { type: 'object' } }, { type: 'object', ...schema }] });
  const namesHosts = { type: 'object', anyOf: [{ required: ['hosts'] }, { required: ['children'] }] };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'tsplay inventory or variables',
    type: ['object', 'null'],
    // At the top, a setting's name may be a group's too.
    properties: Object.fromEntries(
      properties.map(([name]) => [
        name,
        { anyOf: [{ $ref: `#/definitions/settings/properties/${name}` }, { allOf: [namesHosts, GROUP] }] },
      ]),
    ),
    additionalProperties: GROUP,
    definitions: {
      template: { type: 'string', pattern: '\\{[{%]' },
      settings: { type: 'object', properties: Object.fromEntries(properties) },
      variables: ifMapping({ allOf: [{ $ref: '#/definitions/settings' }] }),
      group: ifMapping({
        properties: {
          vars: VARIABLES,
          hosts: ifMapping({ additionalProperties: VARIABLES }),
          children: ifMapping({ additionalProperties: GROUP }),
        },
      }),
    },
  };
}
