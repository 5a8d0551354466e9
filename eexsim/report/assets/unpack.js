// The arrays of report/packing.py, by name.

async function unpack({ layout, deflated }) {
  const text = atob(deflated);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());

  const types = { f4: Float32Array, f8: Float64Array, i4: Int32Array };
  const arrays = {};
  let place = 0;
  for (const [name, kind, length] of layout) {
    const array = (arrays[name] = new types[kind](length));
    const bytes = new Uint8Array(array.buffer);
    const width = array.BYTES_PER_ELEMENT;
    for (let plane = 0; plane < width; plane++) {
      for (let i = plane; i < bytes.length; i += width) bytes[i] = planes[place++];
    }
  }
  return arrays;
}
