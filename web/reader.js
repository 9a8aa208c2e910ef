// The numbers, texts and lists that a ByteWriter makes.

export class Reader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.position = 0;
    this.decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  }

  // Shifts would stop at 32 bits.
  number() {
    let byte = this.bytes[this.position++];
    let value = byte & 127;
    for (let scale = 128; byte >= 128; scale *= 128) {
      byte = this.bytes[this.position++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  signed() {
    const value = this.number();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  finished() {
    return this.position >= this.bytes.length;
  }

  block() {
    const size = this.number();
    return this.bytes.subarray(this.position, (this.position += size));
  }

  text() {
    return this.decoder.decode(this.block());
  }

  /** @template T @param {() => T} read @returns {T[]} */
  list(read) {
    return Array.from({ length: this.number() }, read);
  }

  /** @template {Uint32Array | Float64Array} T @param {T} column */
  fill(column) {
    for (let i = 0; i < column.length; i++) column[i] = this.number();
    return column;
  }
}
