textures/sample/sky
{
	qer_editorimage textures/sample/clouds.png
	surfaceparm sky
	surfaceparm noimpact
	surfaceparm nolightmap
	q3map_sun 1 0.95 0.85 50 60 55
	q3map_skylight 40 3
	skyparms - 512 -
	{
		map textures/sample/clouds.png
		tcMod scale 4 4
		tcMod scroll 0.01 0.004
	}
}

textures/sample/water
{
	surfaceparm nonsolid
	surfaceparm trans
	surfaceparm water
	cull none
	{
		map textures/sample/water.png
		blendFunc blend
		alphaGen const 0.75
		tcMod scroll 0.03 0.02
	}
}

textures/sample/glass
{
	surfaceparm trans
	surfaceparm nolightmap
	{
		map textures/sample/glass.png
		blendFunc blend
	}
}

textures/sample/lamp
{
	surfaceparm nolightmap
	q3map_surfacelight 2000
	{
		map textures/sample/lamp.png
	}
}

// The rest are for the gallery: one shader for each class of brush, and two that are faults.

textures/sample/vines
{
	surfaceparm nonsolid
	surfaceparm trans
	cull none
	{
		map textures/sample/vines.png
		alphaFunc GE128
	}
}

textures/sample/force_field
{
	surfaceparm nodraw
	surfaceparm trans
}

textures/sample/illusion
{
	qer_editorimage textures/sample/slate.png
	surfaceparm nonsolid
	{
		map textures/sample/slate.png
		rgbGen vertex
	}
}

// It should have `surfaceparm trans`.
textures/sample/bad_trigger
{
	surfaceparm nodraw
	surfaceparm nonsolid
}

// So should this.
textures/sample/bad_glass
{
	{
		map textures/sample/glass.png
		blendFunc blend
	}
}
