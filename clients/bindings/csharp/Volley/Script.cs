#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Volley
{
    [Flags]
    public enum ScriptButtons : ushort
    {
        None = 0, A = 1, B = 2, X = 4, Y = 8, L = 16, R = 32, Left = 64, Right = 128, Up = 256, Down = 512,
    }

    /// <summary>One input of the <c>lua</c> game. An axis runs from -127 to 127, and y points down.</summary>
    public struct ScriptInput
    {
        public ScriptButtons Held, Pressed;
        public sbyte MoveX, MoveY, AimX, AimY;

        public void WriteTo(Span<byte> input) => MemoryMarshal.Cast<byte, ScriptInput>(input)[0] = this;
    }

    /// <summary>Calls the scripts of the <c>lua</c> game. Whatever a call changes is undone.</summary>
    /// <example><code>
    /// var rules = Rules.Load("lua");
    /// string json = Script.Call(rules, session.Game, "ships_near", "[320, 240]");
    /// </code></example>
    public static unsafe class Script
    {
        [ThreadStatic] static byte[]? buffer;

        /// <summary>Calls a function of the table that main.lua returns.</summary>
        /// <param name="arguments">A JSON list.</param>
        /// <returns>Its first result, as JSON for the engine's own reader.</returns>
        /// <exception cref="VolleyException">There is no such function, or it raises an error.</exception>
        public static string Call(Rules rules, IntPtr game, string function, string arguments = "[]")
        {
            if (function == null) throw new ArgumentNullException(nameof(function));
            using var texts = new Arguments();
            Native.Error error;
            int size;
            for (buffer ??= new byte[4096]; ; buffer = new byte[2 * size])
            {
                fixed (byte* json = buffer)
                    size = (int)Native.volley_script_call(rules.Table, game, texts.Text(function), texts.Text(arguments),
                        json, (nuint)buffer.Length, &error);
                if (size == 0) throw Native.Failure(&error);
                if (size < buffer.Length) return Encoding.UTF8.GetString(buffer, 0, size);
            }
        }
    }
}
