import { drawDot } from './dot.js';
import type { Drawing } from './drawing.js';

/** Laid out by Graphviz, compiled to WebAssembly, so nothing has to be installed. */
export async function drawSvg(drawing: Drawing): Promise<string> {
  const { instance } = await import('@viz-js/viz');
  const svg = (await instance()).renderString(drawDot(drawing), { format: 'svg' });
  // Graphviz titles each shape with its id, which a browser would show as a tooltip.
  return svg
    .slice(svg.indexOf('<svg'))
    .replace(/^(?:<!--.*-->|<title>.*<\/title>)\n/gm, '')
    .replaceAll('font-family="Courier,monospace"', 'font-family="Menlo,Consolas,monospace"');
}
